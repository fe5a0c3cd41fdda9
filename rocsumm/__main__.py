from rocsumm.cli.main import main

main(prog_name="rocsumm")
