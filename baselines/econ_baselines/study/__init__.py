"""The tax study: regimes compared once workers have adapted to them."""

MAX_SEEDS = 1000
