from ende.cli.app import main

main()
