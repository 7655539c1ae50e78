<scenarios>
  <scenario name="a file becomes another">
    <file name="note.txt">hello</file>
    <start flow="shout" files="note=note.txt"/>
    <expect-file variable="loud" name="loud.txt">HELLO</expect-file>
  </scenario>
</scenarios>
