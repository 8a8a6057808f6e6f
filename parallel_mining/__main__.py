from parallel_mining.cli.main import main

main()
