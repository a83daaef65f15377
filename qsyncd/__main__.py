from qsyncd.cli import main

main()
