"""`tf.gfile`."""

import os
import tempfile

from reference.harness import attempt


def reading_and_writing_files(tf):
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "a.txt")
        with tf.gfile.GFile(path, "w") as file:
            file.write("é\r\n")
            file.write(b"two")
            refusals = [attempt(file.read)]
        with tf.gfile.Open(path, "a") as file:
            file.write("\nthree")
        file = tf.gfile.FastGFile(path, "rb")
        pieces = [file.read(2), file.readline(), file.tell(), file.seek(-2, 2), file.read(), file.size()]
        refusals += [attempt(file.write, "x"), attempt(tf.gfile.GFile, path, "x")]
        file.close()
        return list(tf.gfile.GFile(path)), pieces, refusals, attempt(tf.gfile.GFile(path + "x").read)


def moving_files_about(tf):
    gfile = tf.gfile
    with tempfile.TemporaryDirectory() as top:
        inner, first, second = (os.path.join(top, name) for name in ("a/b", "a/one.txt", "a/b/two.txt"))
        gfile.MakeDirs(inner)
        gfile.MkDir(inner)
        with gfile.GFile(first, "w") as file:
            file.write("text")
        gfile.Copy(first, second)
        seen = [attempt(move, first, second) for move in (gfile.Copy, gfile.Rename)]
        seen += [[(path[len(top) :], *rest) for path, *rest in gfile.Walk(top, order)] for order in (True, False)]
        gfile.Rename(first, second, overwrite=True)
        seen += [gfile.Exists(first), gfile.IsDirectory(inner), gfile.ListDirectory(inner), gfile.Stat(second).length]
        seen += [[path[len(top) :] for path in gfile.Glob(top + "/*/*/*.txt")]]
        gfile.DeleteRecursively(inner)
        calls = (gfile.Remove, gfile.Stat, gfile.ListDirectory, gfile.DeleteRecursively, gfile.MkDir)
        return seen, [attempt(call, second) for call in calls], attempt(gfile.Exists, "other://x")
