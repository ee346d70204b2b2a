"""`tf.keras.preprocessing.text`, from Keras-Preprocessing."""

from rtensor._engine.core.namespaces import declare_names
from rtensor.keras._extras import borrowed

__all__ = ["Tokenizer", "hashing_trick", "one_hot", "text_to_word_sequence"]

Tokenizer = borrowed("keras_preprocessing.text", "Tokenizer")
hashing_trick = borrowed("keras_preprocessing.text", "hashing_trick")
one_hot = borrowed("keras_preprocessing.text", "one_hot")
text_to_word_sequence = borrowed("keras_preprocessing.text", "text_to_word_sequence")
tokenizer_from_json = borrowed("keras_preprocessing.text", "tokenizer_from_json")

declare_names(__name__)
