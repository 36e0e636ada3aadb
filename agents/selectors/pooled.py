"""`pooled`: Thompson sampling on one hierarchical linear model, whose prior is learned as it goes."""

import itertools

import numpy as np
from scipy.linalg import blas, lapack

from tipbench.agents.selectors.parts import Sampler, flag, number

MAX_FEATURES = 48
DRAWS = 64
DRIFT_EVERY = 6
SLOTS = 4096
DEFAULTS = dict(switch=.1, count=.1, pair=.05, arm=.06, base=.05, derived=.2, inter=.01, dinter=.04, own_level=.3, own_switch=.05, own_count=.05, own_slope=.05,
    gs=2.0, ws=1.0, fs=1.0, shared_drift=.3, nu=1.0, echo=True, prior_echo=2.0, link=0.5)


class Pooled(Sampler):
    def __init__(self, configurations, n_players, n_features, seed, exploration=0.9, drift=0.002, **h):
        self.h = h = DEFAULTS | h
        self.exploration, self.drift = exploration, drift
        self.rng = np.random.default_rng(seed)
        A, S = configurations.shape
        sw = configurations - configurations.mean(axis=0)
        count = sw.sum(axis=1) / np.sqrt(S)
        self.switches = np.column_stack([sw, count])
        K = S + 1
        pairs = [sw[:, i] * sw[:, j] * 2 for i, j in itertools.combinations(range(S), 2)] + [2*(count**2 - (count**2).mean())]
        self.arm_terms = np.column_stack([self.switches, *pairs, np.eye(A)])
        F = n_features; ND = 2; G = F + ND
        sds, factors = [], []
        def add(sd, *f): sds.append(sd); factors.append(f)
        for k in range(K): add(h["switch"] if k < S else h["count"], "effects", "switch", f"w main {k}", f"f switch {k}")
        for k in range(len(pairs)): add(h["pair"], "effects", "pair", f"w pair {k}")
        for a in range(A): add(h["arm"], "effects", "arm")
        for k in range(K):
            for j in range(G):
                add(h["inter"] if j < F else h["dinter"], "effects", "inter" if j < F else "dinter", f"f inter {j}", f"f switch {k}", f"w i {k} {j}" if j>=F else "", f"l {j}")
        self.E = len(sds)
        for j in range(G): add(h["base"] if j < F else h["derived"], "base" if j < F else "", f"f base {j}", f"l {j}")
        add(10.0)
        self.D = D = len(sds)
        for k in range(K): add(h["own_switch"] if k < S else h["own_count"], "effects", "own", f"w own {k}", f"f switch {k}")
        add(h["own_level"], "level")
        add(h["own_slope"], "slope")
        self.d = d = len(sds) - D
        self.K = K
        names = sorted({f for fs in factors for f in fs} - {""})
        self.members = np.array([[n in fs for n in names] for fs in map(set,factors)], dtype=float)
        self.names = names
        self.spreads = np.array([{"w ": h["ws"], "f ": h["fs"], "l ": h["link"]}.get(n[:2], h["gs"]*.7) for n in names])
        self.guess = np.array(sds) ** 2
        self.phi = np.zeros(len(names))
        self.gram = np.zeros((D + 1, D + 1))
        self.own = np.zeros((n_players, d, d + D + 1))
        self.plays = np.zeros(n_players); self.undrifted = np.zeros(n_players)
        self.n = 0; self.fitted = 0
        self.mom = np.zeros((2, G)); self.origin = 0.0
        self.mean = np.zeros(D); self.noise = 1.0
        self.var = self.guess.copy()
        self.draws = np.sqrt(self.guess[:D, None]) * self.normals(D)
        self.own_normals = self.normals(d)
        self.echoes = np.zeros((2, F, SLOTS))
        self.F = F

    def normals(self, n):
        z = self.rng.standard_normal((n, DRAWS // 2))
        return np.hstack([z, -z])

    def slots(self, contexts):
        bits = contexts.view(np.uint64)
        return (((bits ^ (bits >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(52)).astype(int)

    def std(self, raw, cols):
        m, ss = self.mom[:, cols]
        sd = np.sqrt(ss / max(self.n, 1))
        return np.clip((raw - m) / np.where(sd > 1e-9 * np.abs(m), sd, np.inf), -4, 4)

    def absorb(self, raw, cols):
        m = self.mom[0, cols].copy()
        self.mom[0, cols] += (raw - m).sum(0) / self.n
        self.mom[1, cols] += ((raw - m) * (raw - self.mom[0, cols])).sum(0)

    def local(self, players):
        d = self.d
        own = self.own[players]
        V = np.linalg.inv(own[:, :, :d] + np.diag(1 / self.var[self.D:]))
        mean = (V @ (own[:, :, -1] - own[:, :, d:-1] @ self.mean)[:, :, None])[:, :, 0]
        return own, V, mean

    def features(self, players, contexts, own_mean, learn=False):
        F = self.F
        if learn: self.absorb(contexts, slice(0, F))
        x = self.std(contexts, slice(0, F))
        base = self.mean[self.E:]
        raw = np.column_stack([x @ base[:F] + own_mean[:, self.K], np.log1p(self.plays[players] / 10)])
        if learn: self.absorb(raw, slice(F, None))
        z = self.std(raw, slice(F, None))
        z[:, 1] = (raw[:, 1] - 1.0) * 1.5
        return np.hstack([x, z])

    def probabilities(self, players, contexts):
        own, V, own_mean = self.local(players)
        x = self.features(players, contexts, own_mean)
        K, d, T = self.K, self.d, self.arm_terms.shape[1]
        dev = self.exploration * self.draws
        dev[T:] *= self.h.get('ctx_x',.5)
        theta = self.mean[:, None] + dev
        u = own_mean[:, :, None] - V @ (own[:, :, d:-1] @ dev) + self.exploration * self.h.get("own_x",.5) * np.linalg.cholesky(V) @ self.own_normals
        w = u[:, :K] + (x @ theta[T:self.E].reshape(K, -1, DRAWS)).transpose(1, 0, 2)
        values = self.arm_terms @ theta[:T] + self.switches @ w
        return (values.argmax(1)[:, :, None] == np.arange(len(self.switches))).mean(1)

    def update(self, players, contexts, arms, rewards):
        if not self.n: self.origin = rewards.mean()
        self.n += len(players)
        own_mean = self.local(players)[2]
        x = self.features(players, contexts, own_mean, True)
        s = self.switches[arms]; one = np.ones(len(x)); F = self.F
        X = np.column_stack([self.arm_terms[arms], (s[:, :, None] * x[:, None]).reshape(len(x), -1), x, one, rewards - self.origin])
        Z = np.column_stack([s, one, x[:, F]])
        self.gram += X.T @ X
        np.add.at(self.own, players, Z[:, :, None] * np.hstack([Z, X])[:, None])
        np.add.at(self.plays, players, 1); np.add.at(self.undrifted, players, 1)
        active = np.flatnonzero(self.plays)
        if self.n - self.fitted >= max(4, min(self.fitted / 10, 3 * len(active)), len(active) / 2):
            self.forget(active[self.undrifted[active] >= DRIFT_EVERY])
            self.refit(active)

    def forget(self, players):
        if not self.drift or not len(players): return
        d, D, K = self.d, self.D, self.K
        size = self.var[D:].copy()
        size[:K] += self.h["shared_drift"] * self.mean[:K] ** 2 / self.noise
        steps = self.drift * self.undrifted[players, None] * size
        own = self.own[players]
        R = np.linalg.inv(np.linalg.cholesky(own[:, :, :d] + np.eye(d) / steps[:, None])) @ own
        self.own[players] -= R[:, :, :d].transpose(0, 2, 1) @ R
        flat = R[:, :, d:].reshape(-1, D + 1)
        self.gram -= flat.T @ flat
        self.undrifted[players] = 0

    def refit(self, active):
        d, D = self.d, self.D
        T = self.arm_terms.shape[1]
        steps = self.drift * self.h.get("pop",0) * (self.n - self.fitted) / len(active) * self.var[:T]
        if steps.min() > 0:
            R = lapack.dtrtri(np.linalg.cholesky(self.gram[:T, :T] + np.diag(1 / steps)), lower=1)[0] @ self.gram[:T]
            self.gram -= R.T @ R
        self.fitted = self.n
        var = self.var = self.guess * np.exp(self.members @ self.phi)
        own = self.own[active]
        Li = np.linalg.inv(np.linalg.cholesky(own[:, :, :d] + np.diag(1 / var[D:])))
        R = Li @ own[:, :, d:]
        flat = R.reshape(-1, D + 1)
        G = self.gram - flat.T @ flat
        U = lapack.dpotrf(G[:D, :D] + np.diag(1 / var[:D]))[0]
        root = lapack.dtrtri(U)[0]
        half = G[:D, D] @ root
        self.mean = root @ half
        self.noise = max((G[D, D] - half @ half) / max(self.n - 1, 1), 1e-100)
        self.draws = np.sqrt(self.noise) * root @ self.normals(D)
        self.own_normals = np.sqrt(self.noise) * self.normals(d)
        B = Li.transpose(0, 2, 1) @ R
        u = B[:, :, -1] - B[:, :, :-1] @ self.mean
        uv = (Li**2).sum(1) + ((B[:, :, :-1].reshape(-1, D) @ root) ** 2).sum(1).reshape(-1, d)
        sq = np.concatenate([self.mean**2, (u**2).sum(0)]) / var / self.noise
        known = np.concatenate([1 - (root**2).sum(1) / var[:D], (1 - uv / var[D:]).sum(0)])
        M = self.members
        grad = M.T @ (sq - known) / 2 - self.phi / self.spreads**2
        H = (M.T * np.maximum(sq, known) / 2) @ M + np.diag(self.spreads**-2.0)
        self.phi += np.clip(self.h["nu"] * np.linalg.solve(H, grad), -1, 1)
