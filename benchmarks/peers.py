"""Alto and the other fitters, behind one signature: (counts, ks, seed, cores) -> gammas and betas.

Each runs at its own defaults. With `cores` above 1, it also has its own multi-core option on.
"""

import logging
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from shutil import which

import numpy as np
from scipy import io, sparse

import alto_core as alto
from alto_core.models.likelihood import fitted_probabilities

# A peer in R defines prepare(x) and fit(x, k, seed), which alone is timed, and parts(fitted).
_R = """
suppressMessages(library(Matrix)); a <- commandArgs(TRUE); cores <- as.integer(a[3])
%s
x <- prepare(as(readMM(file.path(a[1], "x.mtx")), "CsparseMatrix")); seconds <- 0
for (k in as.integer(a[-(1:3)])) {
  seconds <- seconds + system.time(fitted <- fit(x, k, as.integer(a[2])))
  writeBin(as.double(unlist(lapply(parts(fitted), t))), file.path(a[1], k))
}
cat("", seconds[[3]])
"""
_TOPICMODELS = """
library(topicmodels); prepare <- as.matrix
fit <- function(x, k, seed) LDA(x, k, control = list(seed = seed))
parts <- function(m) list(m@gamma, exp(m@beta))
"""
# It is given features × samples, as its manual has it. That is also the faster way round.
_RCPPML = """
library(RcppML); setRcppMLthreads(cores); prepare <- t
fit <- function(x, k, seed) nmf(x, k, seed = seed, verbose = FALSE)
parts <- function(m) list(t(m$d * m$h), t(m$w))
"""
_WARPLDA = """
library(text2vec); lgr::get_logger("text2vec")$set_threshold("error")
prepare <- function(x) {
  dimnames(x) <- list(seq_len(nrow(x)), seq_len(ncol(x))); as(x, "RsparseMatrix")
}
fit <- function(x, k, seed) { set.seed(seed); m <- LDA$new(k); list(m$fit_transform(x), m) }
parts <- function(m) list(m[[1]], m[[2]]$topic_word_distribution)
"""
RSCRIPT = os.getenv("RSCRIPT", "Rscript")
# Samplers keep every count as a token of its own.
MAX_TOKENS = 20_000_000


def timed(fit_one):
    """Time the fits alone. K = 1 needs no fitter, and some refuse it, so peers are spared it."""

    def fit(counts, ks, seed, cores):
        start = time.perf_counter()
        models = [fit_one(counts, k, seed, cores) for k in ks if k > 1]
        return models, time.perf_counter() - start

    return fit


def ours(counts, ks, seed, cores, **settings):
    # This loads the compiled kernels.
    alto.fit_models(np.eye(20, dtype=int), [8, 16, 17], starts=3, **settings)
    start = time.perf_counter()
    models = alto.fit_models(counts, ks, seed=seed, threads=cores, **settings)
    seconds = time.perf_counter() - start
    return [(model.gamma, model.beta) for model in models if model.n_topics > 1], seconds


@timed
def sklearn_lda(counts, k, seed, cores):
    from sklearn.decomposition import LatentDirichletAllocation

    lda = LatentDirichletAllocation(k, random_state=seed, n_jobs=cores if cores > 1 else None)
    return lda.fit_transform(counts), lda.components_


@timed
def sklearn_nmf(counts, k, seed, cores):
    from sklearn.decomposition import NMF

    nmf = NMF(k, beta_loss="kullback-leibler", solver="mu", random_state=seed)
    return nmf.fit_transform(counts.astype(float)) * nmf.components_.sum(axis=1), nmf.components_


@timed
def gensim_lda(counts, k, seed, cores):
    from gensim import models

    logging.getLogger("gensim").setLevel(logging.ERROR)
    corpus = [list(zip(row.indices, row.data, strict=True)) for row in sparse.csr_matrix(counts)]
    options = {
        "num_topics": k,
        "random_state": seed,
        "id2word": dict(enumerate(map(str, range(counts.shape[1])))),
    }
    lda = (models.LdaMulticore if cores > 1 else models.LdaModel)(corpus, **options)
    return lda.inference(corpus)[0], lda.get_topics()


@timed
def tomotopy_lda(counts, k, seed, cores):
    import tomotopy

    lda = tomotopy.LDAModel(k=k, seed=seed)
    words = np.arange(counts.shape[1]).astype(str).astype(object)
    for start, stop in zip(counts.indptr, counts.indptr[1:], strict=False):
        lda.add_doc(np.repeat(words[counts.indices[start:stop]], counts.data[start:stop]).tolist())
    # Its default of 10 sweeps is a step size for training loops, and far from converged.
    lda.train(100, workers=cores)
    beta = np.zeros((k, counts.shape[1]))
    beta[:, list(map(int, lda.used_vocabs))] = [lda.get_topic_word_dist(j) for j in range(k)]
    return np.array([doc.get_topic_dist() for doc in lda.docs]), beta


def in_r(code, counts, ks, seed, cores):
    (n, v), ks = counts.shape, [k for k in ks if k > 1]
    with tempfile.TemporaryDirectory() as folder:
        io.mmwrite(Path(folder, "x.mtx"), counts)
        (script := Path(folder, "fit.R")).write_text(_R % code)
        command = [RSCRIPT, script, folder, *map(str, [seed, cores, *ks])]
        seconds = float(subprocess.run(command, check=True, capture_output=True).stdout.split()[-1])
        values = [np.split(np.fromfile(Path(folder, str(k))), [n * k]) for k in ks]
    return [(gamma.reshape(n, -1), beta.reshape(-1, v)) for gamma, beta in values], seconds


@dataclass(frozen=True)
class Fitter:
    """`module` and `r_package` name what must be installed. A `sampler` works token by token."""

    title: str
    fit: Callable
    multicore: bool = False
    loss: str = "poisson"
    module: str = "alto_core"
    r_package: str | None = None
    sampler: bool = False

    def can_fit(self, counts: sparse.csr_array) -> bool:
        if self.sampler and counts.sum() > MAX_TOKENS:
            return False
        if self.r_package is None:
            return find_spec(self.module) is not None
        command = [RSCRIPT, "-e", f"find.package('{self.r_package}')"]
        return bool(which(RSCRIPT)) and not subprocess.run(command, capture_output=True).returncode


# Alto's own fitter for each loss.
OURS = {"poisson": "alto", "squared": "alto-squared"}
FITTERS = {
    "alto": Fitter("Alto", ours, True),
    "sklearn": Fitter("scikit-learn LDA", sklearn_lda, True),
    "nmf": Fitter("scikit-learn NMF (KL)", sklearn_nmf),
    "gensim": Fitter("gensim LDA", gensim_lda, True, module="gensim"),
    "tomotopy": Fitter("tomotopy, 100 sweeps", tomotopy_lda, True, module="tomotopy", sampler=True),
    "r": Fitter("R topicmodels VEM", partial(in_r, _TOPICMODELS), r_package="topicmodels"),
    "warplda": Fitter(
        "text2vec WarpLDA", partial(in_r, _WARPLDA), r_package="text2vec", sampler=True
    ),
    "alto-squared": Fitter(
        "Alto, squared error", partial(ours, model="nmf", loss="squared"), True, "squared"
    ),
    "rcppml": Fitter("RcppML", partial(in_r, _RCPPML), True, "squared", r_package="RcppML"),
}


def loss_of(x: sparse.csr_array, w: np.ndarray, h: np.ndarray, loss: str) -> float:
    """The loss of w h with each sample at its best scale, which is all that gamma leaves out."""
    fitted = fitted_probabilities(x, w, h)
    if loss == "poisson":
        scales = np.repeat(x.sum(axis=1) / np.maximum(w @ h.sum(axis=1), 1e-300), np.diff(x.indptr))
        return float(x.data @ np.log(x.data / np.maximum(fitted * scales, 1e-300)))
    cross = sparse.csr_array((x.data * fitted, x.indices, x.indptr), x.shape).sum(axis=1)
    lengths = np.maximum((w @ (h @ h.T) * w).sum(axis=1), 1e-300)
    return float(x.data @ x.data - (cross**2 / lengths).sum())
