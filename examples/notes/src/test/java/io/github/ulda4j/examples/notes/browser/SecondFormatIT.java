package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.json.JSONObject;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A notebook that 0.2.0 saved, with the outbox of a window that was closed offline: an edit, a
 * deletion and a new note.
 */
class SecondFormatIT extends BrowserFixture {
  private static final Path FIXTURE = Path.of("src/test/resources/second-format");
  private static final String FILL_OUTBOX =
      """
      const { idb, hexToBytes } = await import('/lib/libraries.js');
      await idb.setMany(Object.entries(arguments[0]).map(([name, hex]) => [name, hexToBytes(hex)]));
      """;

  @Test
  void itsNotesItsAttachmentAndItsOutboxOpen(@TempDir Path copy) throws Exception {
    JSONObject left = new JSONObject(Files.readString(FIXTURE.resolve("browser.json")));
    Files.copy(FIXTURE.resolve("ulda.db"), copy.resolve("ulda.db"));
    first.run(FILL_OUTBOX, left.getJSONObject("indexedDB").toMap());
    first.visit("about:blank");
    server.stop();
    data = copy;
    startServer();

    first.visit(address() + left.getString("hash")).awaitSaved();
    eventually(() -> assertThat(first.outboxes()).isEmpty());

    Page page = anotherWindow().await("#notes strong", "Unsent", "Trip", "Grüße 😀");
    page.choose("Grüße 😀").awaitText("Grüße 😀\n\n  日本語");
    page.choose("Trip").awaitText("Trip\nWe leave on Friday by train");
    assertDownloads(
        page, Files.writeString(files.resolve("seats.txt"), "Coach 7, seats 41 and 42"));
  }
}
