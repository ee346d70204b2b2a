"""What scripts do with nets, solvers, data and `caffe.io`. Each function runs in an empty folder."""

import functools

import h5py
import lmdb
import numpy as np
from PIL import Image

from reference.caffe_layers import contents, fc, inputs, layer, load, numbers, seed_parameters

BODY = (
    layer(
        "Convolution",
        "param { lr_mult: 1 } param { lr_mult: 2 decay_mult: 0 } convolution_param { num_output: 2 kernel_size: 3 }",
        tops="conv",
    )
    + layer("PReLU", "", "conv", "conv", "prelu")
    + layer("Pooling", "pooling_param { kernel_size: 2 stride: 2 }", "conv", "pool")
    + fc("pool", "fc")
)
DEPLOY = "force_backward: true\n" + inputs(x=(2, 1, 6, 6)) + BODY
MEMORY = layer("MemoryData", "memory_data_param { batch_size: 4 channels: 1 height: 6 width: 6 }", "", "x z")
NORMALIZED = BODY.replace(
    'layer { name: "prelu"', layer("BatchNorm", "", "conv", "conv", "bn") + 'layer { name: "prelu"'
)
LOSS = layer("SoftmaxWithLoss", "", "fc z", "loss")
ITEMS = numbers("items", (12, 1, 6, 6)).astype("f"), numbers("labels", (12,), 3).astype("f")


def write(path, text):
    with open(path, "w", encoding="utf-8", newline="") as file:
        file.write(text)
    return path


def deployed(caffe, text=DEPLOY):
    net = load(caffe, text, "TEST")
    seed_parameters(net)
    net.blobs["x"].data[...] = ITEMS[0][:2]
    return net


def solver_for(caffe, settings, body=BODY):
    write("train.prototxt", MEMORY + body + LOSS)
    settings += ' lr_policy: "fixed"' * ("lr_policy" not in settings)
    solver = caffe.get_solver(
        write("solver.prototxt", f'net: "train.prototxt" solver_mode: CPU base_lr: 0.05 {settings}')
    )
    seed_parameters(solver.net)
    for net in [solver.net, *solver.test_nets]:
        net.set_input_arrays(*ITEMS)
    return solver


def ten_steps(caffe, settings, body=BODY):
    solver, losses = solver_for(caffe, settings, body), []
    for _ in range(10):
        solver.step(1)
        losses.append(solver.net.blobs["loss"].data.copy())
    found = dict(contents(solver.net), losses=losses, iteration=solver.iter)
    for net in solver.test_nets:
        found["test"] = net.forward()["loss"].copy()
    return found


def views_are_live(caffe):
    net = deployed(caffe)
    x, pool, weights, out = (
        net.blobs["x"].data,
        net.blobs["pool"].data[1],
        net.params["conv"][0].data,
        net.forward()["fc"],
    )
    before = out.copy()
    x *= 2
    weights.reshape(-1)[:4] = 1
    net.forward()
    return {"before": before, "after": out, "pool": pool}


def blobs_are_those_of_their_pass(caffe):
    net = deployed(caffe)
    net.forward()
    net.blobs["x"].data[...] = 7
    net.params["conv"][0].data[...] = 0
    return contents(net)


def parts_of_a_net(caffe):
    net = deployed(caffe, DEPLOY + layer("Eltwise", "", "fc fc"))
    found = {"pool": net.forward(end="pool")["pool"].copy(), "not yet": net.blobs["fc"].data.copy()}
    net.blobs["pool"].diff[...] = net.blobs["pool"].data
    found["dream"] = net.backward(start="pool")["x"].copy()
    net.blobs["pool"].data[:, 0] = 0
    found["edited"] = net.forward(start="fc")["y"].copy()
    found["down to fc"] = net.backward(end="fc", y=np.ones((2, 3)))["pool"].copy()
    net.blobs["pool"].diff[0] = 0
    net.backward(start="pool")
    net.blobs["fc"].data[...] = 4
    net.forward(start="y")
    return dict(found, **contents(net))


def diffs_of_parameters_add_up(caffe):
    net = deployed(caffe)
    net.forward()
    for _ in range(2):
        net.backward(fc=np.ones((2, 3)))
    found = contents(net)
    net.clear_param_diffs()
    return dict(found, cleared=net.params["fc"][0].diff)


def reshaping(caffe):
    net = deployed(caffe, DEPLOY.replace(fc("pool", "fc"), ""))
    net.blobs["x"].reshape(3, 1, 9, 4)
    net.reshape()
    shape = list(net.blobs["pool"].shape)
    net.blobs["x"].reshape(1, 1, 5, 8)
    return dict(net.forward(blobs=["conv"], x=numbers("wide", (1, 1, 5, 8))), shape=shape)


def many_items(caffe):
    net = deployed(caffe)
    values, slopes = net.forward_backward_all(x=ITEMS[0][:5], fc=numbers("up", (5, 3)))
    return dict(net.forward_all(blobs=["pool"], x=ITEMS[0][:5]), both=values["fc"], x=slopes["x"])


def state_goes_on_between_passes(caffe):
    text = "force_backward: true " + inputs(x=(2, 3, 4), z=(2, 3))
    text += "".join(layer(kind, "recurrent_param { num_output: 2 }", "x z", kind) for kind in ("LSTM", "RNN"))
    net, found = load(caffe, text + layer("EuclideanLoss", "", "LSTM RNN")), {}
    seed_parameters(net)
    for number, goes_on in enumerate([[0, 1, 1], [1, 1, 0], [1, 0, 1]]):
        net.forward(x=numbers(str(number), (2, 3, 4)), z=np.array([goes_on, [1, 1, 1]]))
        net.backward()
        found[str(number)] = net.blobs["y"].data.copy()
    return dict(contents(net), **found)


def infogain_from_a_file(caffe):
    with open("gains.binaryproto", "wb") as file:
        file.write(caffe.io.array_to_blobproto(numbers("gains", (1, 1, 3, 3))).SerializeToString())
    text = layer(
        "InfogainLoss", 'infogain_loss_param { source: "gains.binaryproto" } loss_weight: [1, 0]', "x z", "y p"
    )
    return load(caffe, inputs(x=(2, 3), z=(2,)) + text).forward(x=numbers("x", (2, 3)), z=np.array([2, 0]))


def hdf5_output(caffe):
    text = inputs(x=(2, 3), z=(2,)) + layer("HDF5Output", 'hdf5_output_param { file_name: "out.h5" }', "x z", "")
    load(caffe, text).forward(x=numbers("x", (2, 3)), z=np.array([2, 0]))
    with h5py.File("out.h5", "r") as file:
        return {name: file[name][()] for name in file}


def rules(caffe):
    text = inputs(x=(1,)) + "".join(
        layer("ReLU", rule, tops=f"y{number}")
        for number, rule in enumerate(
            [
                "include { phase: TRAIN }",
                "exclude { phase: TRAIN }",
                'include { stage: ["a", "b"] }',
                'include { not_stage: "a" }',
                "include { min_level: 2 } include { max_level: -1 }",
                'exclude { stage: "a" phase: TEST }',
            ]
        )
    )
    states = [("TRAIN", 0, []), ("TEST", 2, ["a"]), ("TRAIN", -1, ["b", "a"])]
    return {str(state): list(load(caffe, text, state[0], level=state[1], stages=state[2]).blobs) for state in states}


def older_form(caffe):
    text = """
        input: "x" input_dim: 2 input_dim: 1 input_dim: 6 input_dim: 6 input: "z" input_dim: [2, 3, 1, 1]
        layers { name: "conv" type: CONVOLUTION bottom: "x" top: "conv" blobs_lr: 1 blobs_lr: 0 weight_decay: 1
                 convolution_param { num_output: 2 kernel_size: 3 } }
        layers { name: "relu" type: RELU bottom: "conv" top: "conv" }
        layers { name: "fc" type: INNER_PRODUCT bottom: "conv" top: "fc" inner_product_param { num_output: 3 } }
        layers { name: "off" type: TANH bottom: "fc" top: "fc" include { phase: TRAIN } }
        layers { name: "loss" type: EUCLIDEAN_LOSS bottom: "fc" bottom: "z" top: "loss" loss_weight: 2 }
    """
    net = deployed(caffe, text)
    net.forward()
    net.backward()
    return dict(contents(net), types=[layer.type for layer in net.layers], inputs=net.inputs)


def first_values(caffe):
    bilinear = 'convolution_param { num_output: 1 kernel_size: %d weight_filler { type: "bilinear" } }'
    text = (
        inputs(x=(1, 2, 3, 3)) + layer("Scale", "scale_param { bias_term: true }", tops="a") + layer("PReLU", tops="b")
    )
    text += layer("Deconvolution", bilinear % 4, tops="c") + layer("Deconvolution", bilinear % 5, tops="d")
    net = load(caffe, text + layer("BatchNorm", tops="e"), "TEST")
    net.forward(x=numbers("x", (1, 2, 3, 3)))
    return contents(net, has_diffs=False)


PYTHON_LAYERS = """
import caffe
import numpy as np

class Counter(caffe.Layer):
    def setup(self, bottom, top):
        self.rows = int(self.param_str) + self.phase
    def reshape(self, bottom, top):
        top[0].reshape(self.rows, 2)
    def forward(self, bottom, top):
        top[0].data[...] = np.arange(top[0].count).reshape(-1, 2) / 4
        self.rows += 1

class Cube(caffe.Layer):
    def setup(self, bottom, top):
        self.blobs.add_blob(1)
    def reshape(self, bottom, top):
        top[0].reshape(*bottom[0].data.shape)
    def forward(self, bottom, top):
        top[0].data[...] = self.blobs[0].data * bottom[0].data ** 3
    def backward(self, top, propagate_down, bottom):
        self.blobs[0].diff[...] += (top[0].diff * bottom[0].data ** 3).sum()
        if propagate_down[0]:
            bottom[0].diff[...] = 3 * self.blobs[0].data * bottom[0].data ** 2 * top[0].diff
"""


def python_layers(caffe):
    write("own_layers.py", PYTHON_LAYERS)
    python = 'python_param { module: "own_layers" layer: "%s" param_str: "2" }'
    text = layer("Python", python % "Counter", "", "x") + fc("x", "a") + layer("Python", python % "Cube", "a", "b")
    text += layer("TanH", "", "b", "b", "tanh") + fc("b", "c") + layer("EuclideanLoss", "", "c a")
    write("train.prototxt", text)
    solver = caffe.SGDSolver(write("solver.prototxt", 'net: "train.prototxt" base_lr: 0.1 lr_policy: "fixed"'))
    seed_parameters(solver.net)
    solver.step(3)
    return contents(solver.net)


def _batches(caffe, text):
    net = load(caffe, text, "TEST")
    batches = [{name: values.copy() for name, values in net.forward().items()} for _ in range(3)]
    return {name: [batch[name] for batch in batches] for name in net.outputs}


def pixels(name, shape):
    return numbers(name, shape, 256).astype("uint8")


def write_database(data):
    with lmdb.open("db") as database, database.begin(write=True) as transaction:
        for number, datum in enumerate(data):
            transaction.put(b"%08d" % number, datum.SerializeToString())


def database(caffe, transform, older=""):
    write_database(caffe.io.array_to_datum(pixels(str(label), (3, 4, 5)), label) for label in range(5))
    with open("mean.binaryproto", "wb") as file:
        file.write(caffe.io.array_to_blobproto(numbers("mean", (1, 3, 4, 5))).SerializeToString())
    settings = f'transform_param {{ {transform} }} data_param {{ source: "db" backend: LMDB batch_size: 2 {older} }}'
    return _batches(caffe, layer("Data", settings, "", "x z"))


def older_database(caffe):
    write_database(caffe.io.array_to_datum(numbers(str(label), (1, 4, 5)), label) for label in range(3))
    settings = 'data_param { source: "db" backend: LMDB batch_size: 2 scale: 0.5 crop_size: 2 }'
    return _batches(caffe, f'layers {{ name: "data" type: DATA top: "x" {settings} }}')


def image_files(caffe):
    data = []
    for label in range(3):
        Image.fromarray(pixels(str(label), (4, 5, 3))).save(f"an image {label}.png")
        with open(f"an image {label}.png", "rb") as file:
            data.append(caffe.proto.caffe_pb2.Datum(data=file.read(), encoded=True, label=label))
    write_database(data)
    write("list.txt", "".join(f"an image {label}.png {label}\n" for label in range(3)))
    text = layer("ImageData", 'image_data_param { source: "list.txt" batch_size: 2 }', "", "x z")
    return _batches(caffe, text + layer("Data", 'data_param { source: "db" backend: LMDB batch_size: 2 }', "", "w"))


def hdf5_files(caffe):
    for name, rows in [("a.h5", slice(5)), ("b.h5", slice(5, 7))]:
        with h5py.File(name, "w") as file:
            file["x"], file["z"] = ITEMS[0][rows].astype("d"), ITEMS[1][rows]
    write("list.txt", "a.h5 b.h5\na.h5\n")
    return _batches(caffe, layer("HDF5Data", 'hdf5_data_param { source: "list.txt" batch_size: 3 }', "", "x z"))


def transformer(caffe):
    steps = caffe.io.Transformer({"x": (1, 3, 4, 5)})
    steps.set_transpose("x", (2, 0, 1))
    steps.set_channel_swap("x", (2, 0, 1))
    steps.set_raw_scale("x", 255)
    steps.set_mean("x", np.array([104, 117, 123]))
    steps.set_input_scale("x", 0.5)
    ready = steps.preprocess("x", numbers("image", (4, 5, 3)))
    return {
        "ready": ready,
        "back": steps.deprocess("x", ready[None]),
        "crops": caffe.io.oversample([numbers(name, (5, 7, 1)) for name in "ab"], (2, 4)),
        "larger": caffe.io.resize_image(numbers("image", (4, 5, 3)), (7, 9))[1:-1, 1:-1],
        "list": caffe.io.blobprotovector_str_to_arraylist(caffe.io.arraylist_to_blobprotovector_str([ready]))[0],
    }


def net_spec(caffe):
    layers, params, spec = caffe.layers, caffe.params, caffe.NetSpec()
    spec.x, spec.z = layers.Data(batch_size=8, backend=params.Data.LMDB, transform_param={"scale": 0.5}, ntop=2)
    spec.conv = layers.Convolution(spec.x, kernel_size=5, weight_filler={"type": "xavier"}, param=[{"lr_mult": 1}, {}])
    spec["relu"] = layers.ReLU(spec.conv, in_place=True)
    pools = [layers.Pooling(spec.relu, pool=params.Pooling.AVE, stride=stride) for stride in (1, 2)]
    spec.loss = layers.SoftmaxWithLoss(
        layers.Concat(*pools), spec.z, loss_weight=2, include={"phase": caffe.TEST}, name="own"
    )
    spec.quiet = layers.Silence(spec.z, ntop=0)
    return {"named": list(spec.to_proto().SerializeToString()), "bare": list(pools[1].to_proto().SerializeToString())}


def messages(caffe):
    """Every field of every message."""
    found, pending = (
        [],
        [
            getattr(caffe.proto.caffe_pb2, name).DESCRIPTOR
            for name in ("SolverParameter", "SolverState", "Datum", "BlobProtoVector")
        ],
    )
    for message in pending:
        for field in message.fields:
            if field.message_type and field.message_type not in pending:
                pending.append(field.message_type)
            default = f"{field.default_value:g}" if isinstance(field.default_value, float) else field.default_value or 0
            choices = field.enum_type and sorted((value.name, value.number) for value in field.enum_type.values)
            found.append(
                f"{field.full_name} {field.number} {field.type} {field.default_value == []} {default} {choices}"
            )
    return {"fields": sorted(found)}


# fmt: off
_SOLVERS = {
    "SGD": "momentum: 0.9 weight_decay: 0.01 test_iter: 2 test_interval: 4",
    "Nesterov": 'type: "Nesterov" momentum: 0.8 lr_policy: "step" stepsize: 3 gamma: 0.5',
    "AdaGrad": 'solver_type: ADAGRAD lr_policy: "exp" gamma: 0.9',
    "RMSProp": 'type: "RMSProp" rms_decay: 0.9 delta: 0.01 lr_policy: "inv" gamma: 0.3 power: 0.75',
    "AdaDelta": 'type: "AdaDelta" momentum: 0.9 delta: 0.01 lr_policy: "poly" power: 2 max_iter: 12',
    "Adam": 'type: "Adam" momentum: 0.9 momentum2: 0.99 lr_policy: "multistep" stepvalue: [2, 7] gamma: 0.3',
    "L1 decay": 'regularization_type: "L1" weight_decay: 0.1 lr_policy: "sigmoid" gamma: -0.5 stepsize: 5',
    "clipping": "iter_size: 2 clip_gradients: 2.5 weight_decay: 0.1 momentum: 0.5",
}
# fmt: on

CASES = {f"ten steps of {name}": functools.partial(ten_steps, settings=text) for name, text in _SOLVERS.items()}
CASES["ten steps with BatchNorm"] = functools.partial(ten_steps, settings=_SOLVERS["SGD"], body=NORMALIZED)
CASES["database with a mean file"] = functools.partial(database, transform='mean_file: "mean.binaryproto" crop_size: 3')
CASES["database with mean values"] = functools.partial(database, transform="mean_value: [1, 2, 3]", older="scale: 0.5")
CASES.update(
    (program.__name__, program)
    for program in [
        views_are_live, blobs_are_those_of_their_pass, parts_of_a_net, diffs_of_parameters_add_up, reshaping,
        many_items, rules, older_form, first_values, python_layers, older_database, image_files, hdf5_files,
        transformer, net_spec, messages, state_goes_on_between_passes, infogain_from_a_file, hdf5_output,
    ]
)  # fmt: skip
