package io.github.ulda4j.examples.notes.browser;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.storage.ReadResult;
import io.github.ulda4j.storage.Resource;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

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
    second.await("#files .size", "9 MiB");

    assertDownloads(second, original);
    for (Page page : List.of(first, second)) {
      assertThat(page.run("return [...shown].filter((v) => v > 0 && v < 1).length")).isEqualTo(9L);
      page.await("progress");
    }
    long id = ids(first.awaitSaved())[2];
    second.click(".detach").click("#confirm .danger");
    first.await("#files .name");
    assertThat(storage.readWitnesses(new long[] {id})).containsOnlyNulls();
  }

  @Test
  void aNoteTooLargeForOnePacketIsSharedToo() {
    first.addNote("Log");
    Page second = anotherWindow();

    String lines = ("\n" + "x ".repeat(500)).repeat(1200);
    first.paste(lines);

    second.awaitLength(3 + lines.length());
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
  void aDamagedLinkSaysWhatIsWrongAndListsNoRecord() {
    String link = first.link();

    assertProblem(link.substring(0, link.length() - 1), "incomplete or damaged");
    assertProblem(link.replaceFirst("#.*", "#"), "incomplete or damaged");
    assertProblem(link.replaceFirst("#\\d+", "#" + "9".repeat(19)), "incomplete or damaged");
    assertProblem(link.replaceFirst("\\w{64}$", "0".repeat(64)), "key in this link is wrong");
    assertProblem(link.replaceFirst("#\\d+", "#1"), "no notebook");
  }

  @Test
  void copyLinkCopiesTheOpenNotebooksLinkWhateverTheAddressBarShows() {
    String link = first.link();
    first.click("#new").run("history.replaceState(null, '', '#another')");

    first.click("#share").awaitWords("#notice p", "Link copied");

    first.press(Keys.chord(Keys.CONTROL, "v")).awaitText(link);
  }

  @Test
  void thePageDoesNotSaySavedDuringAnUpload() throws Exception {
    first.addNote("Photos");

    try (Fault held = storage.before(Call.CREATE).holdOnce()) {
      first.attach(file("gate.jpg", 10));
      held.awaitHits(1);
      assertThat(first.texts("#status")).doesNotContain("Saved");
    }

    assertThat(first.awaitSaved().texts("#files .name")).containsExactly("gate.jpg");
  }

  @Test
  void aDeletionIsCalledOffIfTheNoteGainsTextOrAFileBeforeItIsConfirmed() throws Exception {
    first.addNote("Ideas");
    Page second = anotherWindow().click("#delete");

    first.type("!");
    second.awaitText("Ideas!").click("#confirm .danger").awaitWords("#notice p", "changed it");
    second.click("#delete");
    first.attach(file("pond.png", 10));
    second.await("#files .name", "pond.png").click("#confirm .danger");

    second.awaitWords("#notice p", "attached a file");
    bothShow("Ideas!", second);
    assertThat(storage.readWitnesses(ids(first))).hasSize(3).doesNotContainNull();
  }

  @Test
  void everyFileThatCannotBeAttachedIsNamed() throws Exception {
    Path[] films = {files.resolve("one.mp4"), files.resolve("two.mp4")};
    for (Path film : films) {
      try (RandomAccessFile sparse = new RandomAccessFile(film.toFile(), "rw")) {
        sparse.setLength(101 << 20);
      }
    }

    first.addNote("Films").attach(films).awaitWords("#notice p", "two.mp4 is larger");

    assertThat(first.texts("#notice p").get(0)).contains("one.mp4 is larger");
  }

  private void assertProblem(String link, String words) {
    first.visit("about:blank").visit(link).awaitWords("#problem", words);
    assertThat(first.texts("#records li")).isEmpty();
    assertThat(first.texts("#status")).doesNotContain("Saved");
  }

  private Resource stored(long id) throws Exception {
    return ((ReadResult.Rows) storage.read(new long[] {id}, 1 << 20)).resources().get(0);
  }
}
