"""Find objects in an image with an SSD, print them, and draw their boxes in detections.png.

    python caffe_detect.py PROTOTXT CAFFEMODEL IMAGE [MEAN [SCALE]]

The net sees (pixel - MEAN) * SCALE, for pixels from 0 to 255. MEAN is one number, or blue,green,red. The defaults are
those of SSD with VGG: 104,117,123 and 1. MobileNet-SSD takes 127.5 and 0.007843.
"""

import sys

import numpy as np
from PIL import Image, ImageDraw

from rtensor import caffe

LEAST_SCORE = 0.5

if len(sys.argv) < 4:
    sys.exit(__doc__)
prototxt, weights, picture = sys.argv[1:4]
mean = np.array(sys.argv[4].split(",") if len(sys.argv) > 4 else [104, 117, 123], float)
scale = float(sys.argv[5]) if len(sys.argv) > 5 else 1

net = caffe.Net(prototxt, caffe.TEST, weights=weights)
data = net.blobs[net.inputs[0]]
data.reshape(1, 3, data.height, data.width)

image = caffe.io.load_image(picture)  # height, width and RGB, from 0 to 1
pixels = caffe.io.resize_image(image, (data.height, data.width))[..., ::-1] * 255
data.data = ((pixels - mean) * scale).transpose(2, 0, 1)

# Each row has the image's number, a label, a score, and the left, top, right and bottom as fractions of the image.
rows = net.forward()[net.outputs[0]].reshape(-1, 7)

canvas = Image.fromarray(np.uint8(np.rint(image * 255)))
pen = ImageDraw.Draw(canvas)
for _, label, score, *box in rows[rows[:, 2] >= LEAST_SCORE]:
    left, top, right, bottom = np.rint(np.multiply(box, canvas.size * 2)).astype(int).tolist()
    print(f"label {label:.0f}, score {score:.2f}, from ({left}, {top}) to ({right}, {bottom})")
    pen.line([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)], fill="red", width=3)
    pen.text((left + 4, top + 4), f"{label:.0f}: {score:.2f}", fill="red")
canvas.save("detections.png")
