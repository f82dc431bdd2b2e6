import numpy as np

from artiste_sw.matchers.fusion import autoencoder


def test_unseen_rows_are_rebuilt_from_a_short_code():
    rng = np.random.default_rng(0)
    rows = 1 / (1 + np.exp(-rng.normal(size=(400, 3)) @ rng.normal(size=(3, 120))))
    encoder, decoder = autoencoder.train(rows[:300], 20, rng)
    codes = encoder(rows[300:])
    assert codes.shape == (100, 20)
    assert ((decoder(codes) - rows[300:]) ** 2).mean() < 0.1 * rows.var(axis=0).mean()
