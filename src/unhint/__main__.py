from unhint.cli import main

main()
