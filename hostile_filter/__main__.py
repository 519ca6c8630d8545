from hostile_filter._cli.main import run

if __name__ == "__main__":
    run()
