"""The web console: pages rendered on the server over `operations`.

To add a page:

1. Put a module in `pages/` with `router = new_router()`; it is found by itself. `pages/account.py` is an example.
   An endpoint is a plain `def` that takes `visit: SignedIn` (or `Anyone`), calls operations with `visit.caller`, and
   returns `visit.render(template, ...)` or `visit.redirect(path, message)`. Only a POST changes anything, and its CSRF
   token is checked before the endpoint runs. An error that the endpoint lets through becomes an error page. To show it
   in its form, with what was typed, catch `REFUSALS`, call `visit.refuse(error)` and render the form's page again.
2. Its template extends `base.html`, sets `title`, and fills the blocks `content`, `actions` and `head`. The macros of
   `templates/ui.html` are at hand as `ui`, the filters are in `filters.py`, and every address goes through `url()`.
   Styles and scripts are files in `static/` (`ui.stylesheet`, `ui.script`): nothing inline passes the security policy.
3. Mark text with `_("Text with %(name)s", name=...)`, in Python and in templates. Then run
   `python scripts/update_catalogues.py` and translate `locale/*/console.po`. English messages from the layers below
   are translated by listing their shapes in `message_shapes.py`.
4. Give each route a row in `tests/web/access/`. The fixtures `console` (requests) and `site` (a browser) test it.
"""

from tickwork.web.app import mount

__all__ = ["mount"]
