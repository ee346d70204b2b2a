"""The messages that TFRecord files usually hold."""

from rtensor._formats.protos.schema import declare, message, oneof

_declared = declare(
    message("BytesList", "repeated bytes value = 1"),
    message("FloatList", "repeated float value = 1"),
    message("Int64List", "repeated int64 value = 1"),
    message(
        "Feature", oneof("kind", "BytesList bytes_list = 1", "FloatList float_list = 2", "Int64List int64_list = 3")
    ),
    message("Features", "map<string, Feature> feature = 1"),
    message("FeatureList", "repeated Feature feature = 1"),
    message("FeatureLists", "map<string, FeatureList> feature_list = 1"),
    message("Example", "Features features = 1"),
    message("SequenceExample", "Features context = 1", "FeatureLists feature_lists = 2"),
)

BytesList, FloatList, Int64List = _declared.BytesList, _declared.FloatList, _declared.Int64List
Feature, Features, Example = _declared.Feature, _declared.Features, _declared.Example
FeatureList, FeatureLists, SequenceExample = _declared.FeatureList, _declared.FeatureLists, _declared.SequenceExample
