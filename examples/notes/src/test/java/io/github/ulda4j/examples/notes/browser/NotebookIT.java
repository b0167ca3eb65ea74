package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Everyday use, in two windows. */
class NotebookIT extends BrowserFixture {
  private static final String RECORD_PROGRESS =
      """
      window.shown = new Set();
      new MutationObserver(() => {
        const bar = document.querySelector('progress');
        if (bar?.checkVisibility()) shown.add(bar.value);
      }).observe(document.querySelector('#transfers'), { subtree: true, attributes: true });
      """;

  @TempDir Path files;

  @Test
  void typingInOneWindowAppearsInTheOtherAroundItsCaret() {
    Page second = anotherWindow();

    first.addNote("Groceries\nlentils");
    second.awaitText("Groceries\nlentils").await("#notes strong", "Groceries").type(", rice");
    first.awaitText("Groceries\nlentils, rice").typeAtStart("More ");

    second.awaitText("More Groceries\nlentils, rice");
    assertThat(second.run("return document.querySelector('#text').selectionStart")).isEqualTo(28L);
  }

  @Test
  void thePanelShowsWhatIsStoredAndThatIsNotTheText() throws Exception {
    first.addNote("The safe's code is 4711");

    Resource stored = stored(ids(first)[1]);
    assertThat(new String(stored.payload(), ISO_8859_1)).doesNotContain("code is");
    assertThat(HexFormat.of().formatHex(stored.payload()))
        .startsWith(first.texts(".open .ciphertext").get(0));
    long age = HexFormat.fromHexDigitsToLong(HexFormat.of().formatHex(stored.witness()), 5, 13);
    first.await(".open .facts", "age " + age + " · " + stored.payload().length + " B");
  }

  @Test
  void deletingANoteRemovesItAndItsFilesEverywhere() throws Exception {
    first.addNote("Stays").addNote("Goes").attach(file("list.txt", 100));
    Page second = anotherWindow().await("#files .name", "list.txt");
    long[] ids = ids(second);

    second.deleteNote().awaitText("Stays").awaitSaved();

    first.await("#notes strong", "Stays").await("#records .kind", "Catalog", "Note");
    assertThat(storage.readWitnesses(ids))
        .extracting(Objects::nonNull)
        .containsExactly(true, false, false, true);
  }

  @Test
  void aLargeAttachmentShowsProgressAndComesBackByteForByte() throws Exception {
    Path original = file("survey.bin", 9 * 1024 * 1024 + 1);
    Page second = anotherWindow();
    first.addNote("Survey").run(RECORD_PROGRESS);
    second.run(RECORD_PROGRESS);

    first.attach(original);
    second.await("#files .size", "9.0 MiB").click(".download");

    eventually(() -> assertThat(downloads.resolve("survey.bin")).hasSize(Files.size(original)));
    assertThat(Files.mismatch(downloads.resolve("survey.bin"), original)).isEqualTo(-1);
    for (Page page : List.of(first, second)) {
      assertThat(page.run("return [...shown].filter((v) => v > 0 && v < 1).length")).isEqualTo(9L);
      page.await("progress");
    }
    long id = ids(first)[2];
    second.click(".detach").click("#confirm .danger");
    first.await("#files .name");
    assertThat(storage.readWitnesses(new long[] {id})).containsOnlyNulls();
  }

  @Test
  void aNoteTooLargeForOnePacketIsSharedToo() {
    first.addNote("Log");
    Page second = anotherWindow();

    first.run(
        """
        const editor = document.querySelector('#text');
        editor.hidden = true;
        editor.value += ('\\n' + 'x '.repeat(500)).repeat(1200);
        editor.dispatchEvent(new Event('input'));
        """);

    eventually(
        () ->
            assertThat(second.run("return document.querySelector('#text').value.length"))
                .isEqualTo(3L + 1001 * 1200));
  }

  @Test
  void markupInNotesAndFileNamesStaysText() throws Exception {
    String markup = "<img src=x onerror=alert(1)>";
    first.addNote(markup + "\n</textarea><b>&amp;").attach(file(markup, 1));

    Page second = anotherWindow().awaitText(markup + "\n</textarea><b>&amp;");

    second.await("#notes strong", markup).await("#notes span", "</textarea><b>&amp;");
    second.await("#files .name", markup);
    assertThat(second.run("return document.images.length")).isEqualTo(1L);
  }

  @Test
  void aNotebookOpensWhoseReadExceedsTheClientsDefaultOfTenAttachments() {
    for (int i = 1; i <= 6; i++) {
      first.addNote("" + i);
    }

    anotherWindow().await("#notes strong", "6", "5", "4", "3", "2", "1");
  }

  @Test
  void aWrongLinkSaysWhatIsWrong() {
    String link = first.link();

    assertProblem(link.substring(0, link.length() - 1), "incomplete");
    assertProblem(link.replaceFirst("\\w{64}$", "0".repeat(64)), "key in this link is wrong");
    assertProblem(link.replaceFirst("#\\d+", "#1"), "no notebook");
  }

  @Test
  void thePageFitsWideAndNarrowWindows() throws Exception {
    first.addNote("Sourdough\n500 g flour, 360 g water, 10 g salt");
    first.addNote("Flat handover\nMeter readings and spare keys");
    first.addNote(
        """
        Coast walk in May

        Three days, 61 km, from the harbour to the lighthouse.

        Friday: early train, then the cliff path. Last water at 14 km.
        Saturday: cross the estuary before 11:20, while the tide is out.
        Sunday: short day. The ferry back leaves at 16:45.

        The hut is booked for both nights. Key box code: 4827.

        Still to pack: stove, tide table, blister plasters.""");
    first.attach(file("route-map.pdf", 2_480_000)).await("#files .name", "route-map.pdf");

    first.awaitSaved().screenshot("light", 1200, 680, "light");
    first.screenshot("dark", 1200, 680, "dark");
    first.screenshot("narrow", 360, 780, "light");

    assertThat((Long) first.run("return document.documentElement.scrollWidth"))
        .isLessThanOrEqualTo(360);
  }

  private static void assertProblem(String link, String words) {
    Page page = browser.open(link);
    eventually(() -> assertThat(page.texts("#problem")).singleElement().asString().contains(words));
  }

  private Resource stored(long id) throws Exception {
    return ((ReadResult.Rows) storage.read(new long[] {id}, 1 << 20)).resources().get(0);
  }

  private Path file(String name, int size) throws Exception {
    byte[] content = new byte[size];
    new Random(size).nextBytes(content);
    return Files.write(files.resolve(name), content);
  }
}
