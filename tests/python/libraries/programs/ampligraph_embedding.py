"""AmpliGraph embeds a small knowledge graph, and scores triples."""

import numpy as np
from ampligraph.latent_features import ComplEx

triples = np.array([list(triple) for triple in ["ayb", "bya", "ayc", "cya", "azd", "czd", "bzc", "fye"]])
model = ComplEx(batches_count=1, seed=555, epochs=5, k=4, loss="pairwise", optimizer_params={"lr": 0.1})
model.fit(triples)
print(*model.predict(triples[:2]))
