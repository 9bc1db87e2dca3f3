"""The head: a Gaussian-process classifier on frozen embeddings, with a labeler as its prior.

`Pool.build` does all that needs no label. `fit_head` fits and calibrates a `Head` on some labelled
rows of that pool, and scores it on held-out predictions.
"""
