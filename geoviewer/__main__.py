from geoviewer.cli import main

main()
