@echo off
rem Has the GeoViewer in this folder open .geoviewer files, for the current user.
set "program=%~dp0GeoViewer App.exe"
set "classes=HKCU\Software\Classes"
reg add "%classes%\.geoviewer" /ve /d GeoViewer.Project /f
reg add "%classes%\GeoViewer.Project" /ve /d "GeoViewer project" /f
reg add "%classes%\GeoViewer.Project\DefaultIcon" /ve /d "%program%,0" /f
reg add "%classes%\GeoViewer.Project\shell\open\command" /ve /d "\"%program%\" open \"%%1\"" /f
