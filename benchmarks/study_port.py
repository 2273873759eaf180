"""Random R expressions, ported and compared with R itself. It needs `Rscript`.

Usage: python -m benchmarks.study_port [seed] [count]
"""

import contextlib
import io
import random
import subprocess
import sys
import warnings
from collections import Counter

import numpy as np

from pyuima.port import port_script
from pyuima.port.base import NotAsInRError

SETUP = """a <- 2.5; k <- 3; v <- c(1.5, -2, 4, 0.25); w <- c(p = 2, q = 7, r = 1, s = 4); u <- c(3, NA, 1, 8)
m <- matrix(c(2, 1, 0.5, 3), 2); d <- data.frame(x = c(1, 2, 4, 7), y = c(3, 1, 4, 1)); same <- function(x) x
library(zoo); z <- zoo(c(2, 5, 3, 9), c(0, 0.5, 2, 3)); s <- ts(c(4, 1, 6, 2)); l <- list(a = 1:2, b = 5)
set <- function(x, i, y) { x[i] <- y; x }; put2 <- function(x, y) { x[2, ] <- y; x }
"""
#: Ways to write each kind of value, in which a capital stands for a Scalar, Vector, Matrix, Logical, Index, Zoo
#: series or Data frame.
GRAMMAR = {
    "S": "a; k; 2; 0.5; w[['q']]; S + S; S * S; (S - S) / 4; sum(V); mean(V); max(V); length(V); sd(V); V[2]; M[1, 2]; "
    "sum(L); nrow(M); det(M); which.max(V); min(V, na.rm = TRUE); cor(v, V); round(S, 1); Reduce('+', V); median(V)",
    "V": "v; w; u; 1:4; d$x; V + V; V * S; (V)^2; abs(V); c(V, S); V[I]; V[L]; rev(V); sort(V); cumsum(V); diff(V); "
    "rep(V, 2); rep(V, each = 2); seq(0, S, length.out = 4); seq(1, 7, by = 2); ifelse(L, V, S); pmax(V, S); "
    "head(V, 2); tail(V, -1); unique(V); order(V); M[, 1]; M[2, ]; colSums(M); apply(M, 1, max); diag(M); same(V); "
    "sapply(V, function(e) e + S); mapply(function(e, f) e * f, V, V); as.numeric(M); which(L); na.omit(V); range(V); "
    "table(V); with(d, x * S); d[d$x > S, 'y']; unlist(lapply(V, abs)); round(V); M %*% c(1, S); "
    "set(V, I, S); set(V, L, S); as.numeric(Z); time(Z); D[, 1]; D[[2]]; unlist(D[2, ]); sapply(D, sum); unlist(l[I]); "
    "s[I]; diff(s); V / V; V %% 2; -(V); quantile(V, c(0.2, 0.7)); rowMeans(D); append(V, S); (L) * S; pmin(V, V)",
    "Z": "z; diff(Z); Z[I]; Z * S; Z + Z; cumsum(Z); lag(Z, -1); head(Z, 3); same(Z); log(abs(Z)); window(Z, end = 2)",
    "D": "d; D[I, ]; D[, 2:1]; rbind(D, D); same(D); D * S; data.frame(x = V, y = S); put2(D, S); na.omit(D)",
    "M": "m; diag(2); M + M; M * S; M %*% m; t(M); matrix(V, 2, 2); cbind(V, V); rbind(V, S); outer(1:2, V); "
    "crossprod(M); sweep(M, 2, 1:2); same(M); as.matrix(D); put2(M, S); M[, 2:1]; M * V",
    "L": "v > 0; is.na(u); V > S; !(L); (L) & (L); V %in% V; is.na(V); (L) | (L); V == V; rev(L); same(L); any(L)",
    "I": "1:2; -1; c(1, 3); 2:3; order(V); k",
}


def expression(generator: random.Random, kind: str, depth: int) -> str:
    def gaps(template: str) -> list[bool]:
        padded = f" {template} "
        return [c in GRAMMAR and not (padded[k] + padded[k + 2]).strip(" ()[],") for k, c in enumerate(template)]

    template = generator.choice([each for each in GRAMMAR[kind].split("; ") if depth or not any(gaps(each))])
    parts = zip(template, gaps(template), strict=True)
    return "".join(f"({expression(generator, c, depth - 1)})" if is_gap else c for c, is_gap in parts)


def numbers(text: str) -> np.ndarray:
    return np.array([{"NA": "nan", "TRUE": "1", "FALSE": "0"}.get(word, word) for word in text.split()], dtype=float)


def verdict(source: str, expected: str) -> str:
    ported = port_script(f"{SETUP}cat({source})")
    if ported.flags:
        return "flagged"
    try:
        with contextlib.redirect_stdout(io.StringIO()) as written:
            exec(ported.python, {})
    except NotAsInRError:
        return "stops, saying how R differs"
    except Exception as error:
        print(f"raises: {source}\n    {error!r}")
        return "raises with no flag"
    found, wanted = numbers(written.getvalue()), numbers(expected)
    if found.shape == wanted.shape and np.allclose(found, wanted, rtol=1e-5, atol=1e-9, equal_nan=True):
        return "agrees"
    print(f"differs: {source}\n    {found} where R has {wanted}")
    return "silently differs"


def main(seed: int = 1, count: int = 1000) -> None:
    generator = random.Random(seed)
    sources = [expression(generator, generator.choice("SVVVMLZ"), generator.randint(1, 3)) for _ in range(count)]
    # What R refuses or warns of is left out.
    calls = (
        f"tryCatch({{out <- {source}; cat(as.vector(out))}}, condition = function(e) cat('!')); cat('\\n')"
        for source in sources
    )
    script = SETUP + "\n".join(calls)
    lines = subprocess.run(
        ["Rscript", "-"], input=script, capture_output=True, text=True, check=True
    ).stdout.splitlines()
    warnings.simplefilter("ignore")
    counts = Counter(verdict(source, line) for source, line in zip(sources, lines, strict=True) if "!" not in line)
    for name, number in counts.most_common():
        print(f"{name}: {number} ({number / counts.total():.1%})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
