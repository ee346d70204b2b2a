"""R as the client of a cluster."""

import pytest

from reference.examples import FOLDER
from support.rscript import printed, rscript
from support.transcripts import decimals

CHECKS = """
print(round(coef(summary(glm(am ~ wt, binomial, mtcars)))[, 1:2], 2))
tryCatch(saveRDS(sess, "session.rds"), SaveError = function(error) cat(conditionMessage(error)))
"""


def test_an_objective_on_shards_agrees_with_glm(tmp_path):
    script = (FOLDER / "data_parallel.R").read_text().replace("sess$close()", CHECKS)
    lines = printed(rscript(script, tmp_path, DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT="120s"))
    assert decimals(lines[1:3]) == pytest.approx(decimals(lines[4:6]), abs=0.011)
    assert len(decimals(lines[1:3])) == 4
    assert "on its workers" in " ".join(lines[6:])
