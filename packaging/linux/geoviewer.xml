<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-geoviewer-project">
    <comment>GeoViewer project</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="geoviewer"/>
    <glob pattern="*.geoviewer"/>
  </mime-type>
</mime-info>
