from pa4.cli import main

raise SystemExit(main())
