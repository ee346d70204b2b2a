"""R as the client of a cluster."""

import pytest

from reference.examples import FOLDER
from support.rscript import printed, rscript
from support.transcripts import decimals

CHECKS = """
print(round(coef(summary(glm(am ~ wt, binomial, mtcars)))[, 1:2], 2))
tryCatch(saveRDS(sess, "session.rds"), SaveError = function(error) cat(conditionMessage(error)))
"""

#: Minibatches from the shards, and then the same ones in halves through `SyncReplicasOptimizer`, in one process.
MINIBATCHES = """
x <- tf$placeholder(tf$float32, shape(NULL, 2))
w <- tf$Variable(matrix(c(1, -1)), dtype = tf$float32)
loss <- tf$reduce_mean(tf$tanh(tf$matmul(x, w))^2)
sgd <- tf$train$GradientDescentOptimizer(0.5)
shared <- tf$distributed$data_parallel(list(loss, x), dict(x = scale(mtcars[, 1:2])), workers = 2, batch_size = 6)
train <- sgd$minimize(shared[[1]], var_list = list(w))
sess$run(tf$global_variables_initializer())
batches <- lapply(1:3, function(step) sess$run(list(train, shared[[2]]))[[2]])
cat("\\n", sprintf("%.5f", sess$run(w)), "\\n")

tf$reset_default_graph()
x <- tf$placeholder(tf$float32, shape(NULL, 2))
w <- tf$Variable(matrix(c(1, -1)), dtype = tf$float32)
sync <- tf$train$SyncReplicasOptimizer(sgd, replicas_to_aggregate = 2)
train <- sync$minimize(tf$reduce_mean(tf$tanh(tf$matmul(x, w))^2), tf$train$create_global_step())
sess <- tf$train$MonitoredTrainingSession(hooks = list(sync$make_session_run_hook(TRUE)))
for (batch in batches) for (half in list(1:3, 4:6)) sess$run(train, dict(x = batch[half, ]))
cat(sprintf("%.5f", sess$run(w)), "\\n")
sess$close()
"""


def test_an_objective_on_shards_agrees_with_glm_and_minibatches_with_one_process(tmp_path):
    script = (FOLDER / "data_parallel.R").read_text().replace("sess$close()", CHECKS + MINIBATCHES)
    lines = printed(rscript(script, tmp_path, DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT="120s"))
    assert decimals(lines[1:3]) == pytest.approx(decimals(lines[4:6]), abs=0.011)
    assert len(decimals(lines[1:3])) == 4
    assert "on its workers" in " ".join(lines[6:])
    assert decimals(lines[-2:-1]) == pytest.approx(decimals(lines[-1:]), abs=1e-4)
    assert len(decimals(lines[-1:])) == 2
    assert decimals(lines[-1:]) != pytest.approx([1, -1], abs=0.01)
