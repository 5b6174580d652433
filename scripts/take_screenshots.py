"""Fills a demo installation and writes the README's pictures: `python -m scripts.take_screenshots`.

It needs `chromium` and the Noto CJK fonts.
"""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from playwright.sync_api import Page, expect

from scripts.demo_installation import ZONE, Demo
from tests.support.browser import Chromium, Site
from tests.support.rig import Rig

IMAGES = Path(__file__).parents[1] / "docs" / "images"


@contextmanager
def picture(chromium: Chromium, name: str, path: str, locale: str) -> Iterator[Page]:
    """Taken when the block ends."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Rig(f"sqlite:///{folder}/tickwork.db", Path(folder))) as rig,
    ):
        Demo(rig, japanese=locale == "ja")
        with closing(Site(rig, chromium)) as site:
            page = site.open(path, locale=locale, timezone_id=ZONE, device_scale_factor=1.5)
            yield page
            # The sidebar is as high as the window, so the window is made as high as the page.
            page.set_viewport_size({"width": 1280, "height": page.evaluate("document.documentElement.scrollHeight")})
            page.screenshot(path=IMAGES / name)
    print(IMAGES / name)


def main() -> None:
    with closing(Chromium()) as chromium:
        with picture(chromium, "overview.png", "/", "en-GB") as page:
            expect(page.locator(".coming")).to_be_visible()
        with picture(chromium, "schedule-ja.png", "/workflows/monthly-invoices/schedules/schedule", "ja") as page:
            page.get_by_role("button", name="今後10回の予定を確認").click()
            expect(page.get_by_text("2027-03-25").first).to_be_visible()


if __name__ == "__main__":
    main()
