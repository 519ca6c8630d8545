from hostile_filter._cli.main import main

if __name__ == "__main__":
    main(prog_name="hostile-filter")
