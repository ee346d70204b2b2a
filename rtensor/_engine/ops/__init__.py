"""The op table: a file per family, with each op's record beside its public function.

Gradients call across families, so these modules import each other as modules and look names up when called.
"""
