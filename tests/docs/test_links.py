from urllib.parse import unquote, urlsplit

from tests.docs.manual import PAGES, ROOT, anchors, each_page, links


def relative_links(page):
    for link in links(page):
        address = urlsplit(link.text)
        if not address.scheme:
            path = (page.parent / unquote(address.path)).resolve() if address.path else page
            yield link, path, unquote(address.fragment)


@each_page()
def test_every_relative_link_and_anchor_resolves(page):
    broken = [
        f"{link}: {link.text}"
        for link, path, anchor in relative_links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_every_page_is_linked_from_another():
    linked = {path for page in PAGES for _, path, _ in relative_links(page) if path != page}
    assert sorted(page.name for page in ROOT.glob("docs/*.md") if page not in linked) == []
