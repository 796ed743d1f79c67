"""`python app.py` is `oddsift serve`. Imported, this is the WSGI app `app:server`."""

import sys

if __name__ == "__main__":
    from oddsift.cli import main

    main(["serve", *sys.argv[1:]], prog_name="oddsift")
else:
    from oddsift.components import create_app
    from oddsift.service.logs import start_logging

    start_logging("web", "info")
    # Another server may listen on any address, so here every page and route needs a login.
    app = create_app(login=True)
    server = app.server
