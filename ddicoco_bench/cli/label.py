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
@click.option(
    "--masks", type=PATH, help="A folder of masks below IMAGES [default: the one that repeats their names]."
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="[default: any free one]")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def command(
    images: Path,
    labeller: str,
    out: Path | None,
    unmeasured: Path | None,
    masks: Path | None,
    port: int,
    no_browser: bool,
) -> None:
    """Pick lesion and skin points in a browser, as the paper did."""
    import threading
    import webbrowser

    from ddicoco_bench.contrast.images import list_images, without_contrast
    from ddicoco_bench.contrast.mask_folder import find_mask_folder
    from ddicoco_bench.picking.claims import claim_file, claim_first_safe
    from ddicoco_bench.picking.server import serve

    if not (labeller := labeller.strip()) or not labeller.isprintable():
        raise click.BadParameter("must be one line of visible text", param_hint="--labeller")
    masks = masks or find_mask_folder(images)
    files = list_images(images, masks)
    wanted = without_contrast(files, unmeasured) if unmeasured else files
    usual = Path("points-" + re.sub(r"\W+", "-", labeller.lower()) + ".csv")
    claim = claim_file(images, files, out) if out else claim_first_safe(images, files, usual)

    def announce(address: str) -> None:
        points, contrast = claim.points, claim.record(unmeasured)
        mask_option = ["--masks", masks] if masks else []
        following = command_line("contrast", images, *mask_option, "--points", points, "--out", contrast)
        click.echo(address)
        click.echo(f"Open that address. Points go to {points}; Ctrl-C stops. Then:\n  {following}", err=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(wanted, claim, labeller, port, announce)
