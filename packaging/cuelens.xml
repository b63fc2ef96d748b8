<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-cuelens-study">
    <comment>CueLens study</comment>
    <sub-class-of type="application/vnd.sqlite3"/>
    <icon name="cuelens"/>
    <glob pattern="*.cuelens"/>
  </mime-type>
</mime-info>
