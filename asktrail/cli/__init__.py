"""The `asktrail` command, with a module for each group of its commands."""


def main() -> None:
    from asktrail.cli.app import main as run  # not at the top: other packages import `options` from here

    run()
