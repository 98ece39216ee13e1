from bench.command import run_command


def main() -> int:
    from . import command  # only now, when a user's own `generators.py` can no longer hide ours

    return command.main()


if __name__ == "__main__":
    run_command(main)
