"""`tf.quantization`: floats rounded to a few bits."""

from typing import TYPE_CHECKING

from rtensor._engine.core.namespaces import declare_names

# fmt: off
# isort: off
if TYPE_CHECKING:
    from rtensor._engine.ops.quantization import (
        fake_quant_with_min_max_args as fake_quant_with_min_max_args,
        fake_quant_with_min_max_args_gradient as fake_quant_with_min_max_args_gradient,
        fake_quant_with_min_max_vars as fake_quant_with_min_max_vars,
        fake_quant_with_min_max_vars_gradient as fake_quant_with_min_max_vars_gradient,
        fake_quant_with_min_max_vars_per_channel as fake_quant_with_min_max_vars_per_channel,
        fake_quant_with_min_max_vars_per_channel_gradient as fake_quant_with_min_max_vars_per_channel_gradient,
        quantize_and_dequantize as quantize_and_dequantize,
    )
    from rtensor._engine.ops.quantized import dequantize as dequantize, quantize as quantize

declare_names(__name__)
