import getpass
import re
from pathlib import Path

import click

from ddicoco_bench.cli.options import PATH, command_line


@click.command("label")
@click.argument("images", type=PATH)
@click.option(
    "--labeller", default=getpass.getuser, help="Your name, saved with each point [default: your login]."
)
@click.option(
    "--out", type=PATH, help="The points file, resumed if it exists [default: points-LABELLER.csv]."
)
@click.option(
    "--unmeasured",
    type=PATH,
    metavar="CONTRAST",
    help="Only the images that this contrast.csv gives no value.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def command(
    images: Path, labeller: str, out: Path | None, unmeasured: Path | None, port: int, no_browser: bool
) -> None:
    """Pick lesion and skin points in a browser, as the paper did."""
    import threading
    import webbrowser

    from ddicoco_bench.labelling.images import list_images, without_contrast
    from ddicoco_bench.labelling.server import serve

    if not (labeller := labeller.strip()) or not labeller.isprintable():
        raise click.BadParameter("must be one line of visible text", param_hint="--labeller")
    points = out or Path("points-" + re.sub(r"\W+", "-", labeller.lower()) + ".csv")

    def announce(address: str) -> None:
        click.echo(address)
        following = command_line(
            "contrast", images, "--points", points, "--out", unmeasured or "contrast.csv"
        )
        click.echo(f"Open that address. Points go to {points}; Ctrl-C stops. Then:\n  {following}", err=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    files = list_images(images)
    serve(without_contrast(files, unmeasured) if unmeasured else files, points, labeller, port, announce)
