/* Keeps the code of each feature together. Linux maps 64 KiB around every page that runs, so code that is mixed
   becomes resident nearly whole, however little of it is used. A function goes with the first line that matches its
   mangled name. A pattern that no longer matches costs only memory. */
SECTIONS {
  .text.features : {
    /* What every session runs, though its name matches a feature below */
    *(.text.*7pilcrow3cli4main* .text.*RawVec* .text.*5hooks4Hook* .text.*drop_in_place*Typed* .text.*drop_in_place*Glob*)
    *(.text.*6rustls*builder* .text.sqlite3*Init .text.*[fF]ts3*Hash* .text.fts5Create*)
    /* ACP; MCP; the terminal and traces; web_fetch; skills and hooks */
    *(.text.*agent_client_protocol* .text.*7pilcrow3acp* .text.*serde_with*)
    *(.text.*rmcp* .text.*jsonc_parser* .text.*ContentRefDeserializer* .text.*deserialize_seq*)
    *(.text.*clap_* .text.*7pilcrow3cli* .text.*pilcrow..cli* .text.*7pilcrow6client* .text.*7pilcrow5trace*)
    *(.text.*ratatui* .text.*crossterm* .text.*rustyline* .text.*pulldown_cmark* .text.*unicode_segmentation*)
    *(.text.*html5ever* .text.*htmd* .text.*tendril*)
    *(.text.*saphyr* .text.*granit_parser* .text.*annotate_snippets* .text.*12front_matter* .text.*7pilcrow5hooks*)
    /* Panics and debugging; the parts of SQLite that are compiled in and unused */
    *(.text.*gimli* .text.*rustc_demangle* .text.*miniz_oxide* .text.*fmt..Debug* .text._ZN9addr2line*)
    *(.text.*[fF]ts[35]* .text.*[rR]tree* .text.json*)
    /* TLS and HTTP/2; settings files; editors with no plugin */
    *(.text._ZN6rustls* .text.*$rustls..* .text.*webpki* .text._ZN4ring* .text.ring_*)
    *libring-*:*(.text)
    *(.text._ZN2h2* .text.*$h2..*)
    *(.text.*toml*)
    *(.text.*6server5plain* .text.*server..plain*)
    /* Tools: their calls; commands; edits; searches */
    *(.text.*tools..typed..Typed*call* .text.*BalancingContext* .text.*4core5slice4sort*)
    *(.text.*7pilcrow7process* .text.*7pilcrow5watch* .text.*5tools8commands*)
    *(.text.*similar* .text.*7pilcrow4edit* .text.*7pilcrow4text*)
    *(.text.*ropey*)
    *(.text.*7pilcrow6search* .text.*5tools7finding* .text.*grep_* .text._ZN6ignore* .text.*globset*)
    *(.text.*10permission5rules* .text.*regex* .text.*aho_corasick*)
  }
} INSERT AFTER .text;
