"""R on an emulated GPU."""

import os

from support.rscript import ROOT, printed, rscript

SCRIPT = """
library(rtensor)
tf$reset_default_graph()
reticulate::import("emulated_gpu")$install()
print(tf_gpu_configured(verbose = FALSE))

x <- tf$placeholder(tf$float64, shape(NULL, 2))
with(tf$device("/gpu:0"), {
  w <- tf$Variable(matrix(c(1, 2)), dtype = tf$float64)
  step <- tf$assign_add(w, tf$matmul(x, tf$matmul(x, w), transpose_a = TRUE))
})
data <- matrix(c(1, 0, 1, 0, 1, 1), 3)
sess <- tf$Session()
invisible(sess$run(tf$global_variables_initializer()))
cat(sess$run(step, dict(x = data)), "\\n")

saveRDS(list(sess = sess, x = x, step = step), "model.rds")
copy <- readRDS("model.rds")
fed <- copy$x
cat(copy$sess$run(copy$step, dict(fed = data)), "\\n")
print(reticulate::py_eval("__import__('emulated_gpu').counts['launch'] > 0"))

told <- parallel::mclapply(1:2, function(i) tryCatch(sess$run(w), error = conditionMessage), mc.cores = 2)
print(grepl("forked", told))
cat(sess$run(w), "\\n")
"""


def test_r_trains_on_a_gpu_saves_the_session_and_refuses_a_fork(tmp_path):
    path = os.pathsep.join([str(ROOT), str(ROOT / "tests" / "python")])
    lines = [line.strip() for line in printed(rscript(SCRIPT, tmp_path, PYTHONPATH=path))]
    assert lines == ["[1] TRUE", "5 7", "22 26", "[1] TRUE", "[1] TRUE TRUE", "5 7"]
