<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-bovw-project">
    <comment>BoVW Studio project</comment>
    <icon name="bovw-studio"/>
    <sub-class-of type="application/zip"/>
    <glob pattern="*.bovw"/>
  </mime-type>
</mime-info>
