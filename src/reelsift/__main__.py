from reelsift.cli.app import main

main()
