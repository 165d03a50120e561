"""`econ bench --only evolution`, for several batch sizes. Run: python baselines/es_speed.py"""

from econ_baselines.bench.evolution import evolution_speed


def main() -> None:
    print("batch_size  synchronous  asynchronous  ratio  dropped   limit")
    row = "{size:10}{synchronous:13.2f}{asynchronous:14.2f}{ratio:7.2f}{dropped:9}{limit:8.2f}"
    for size, metrics in evolution_speed([4, 8, 16, 32], seconds=5).items():
        print(row.format(size=size, **metrics))


if __name__ == "__main__":
    main()
