from tickwork.cli.main import main

raise SystemExit(main())
