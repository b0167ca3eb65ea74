package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.json.JSONObject;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/**
 * A notebook that the first release saved, with the drafts of a window that had lost its link: one
 * for a note that changed meanwhile, one that partly arrived, one for a deleted note, and a new
 * one.
 */
class UpgradeIT extends BrowserFixture {
  private static final Path FIXTURE = Path.of("src/test/resources/first-format");
  private static final IOException LOST = new IOException("a failure that the test injected");

  private JSONObject left;

  @BeforeEach
  void serveTheFixture(@TempDir Path copy) throws Exception {
    left = new JSONObject(Files.readString(FIXTURE.resolve("browser.json")));
    Files.copy(FIXTURE.resolve("ulda.db"), copy.resolve("ulda.db"));
    first.visit("about:blank");
    server.stop();
    data = copy;
    startServer();
  }

  @Test
  void itsNotesAndItsAttachmentOpen() {
    Page page = open(Map.of()).awaitSaved();

    page.await("#notes strong", "Trip", "Count", "Grüße 😀", "Untitled");
    page.awaitText("Trip\nWe all leave on Friday by train.").click(".download");
    eventually(
        () -> assertThat(downloads.resolve("tickets.txt")).hasContent("Coach 7, seats 41 and 42"));
    page.choose("Grüße 😀").awaitText("Grüße 😀\n\n  日本語 \"quoted\"\n");
  }

  @Test
  void itsAttachmentOutlastsAnEditAndCanBeDeleted() throws Exception {
    Page page = open(Map.of()).awaitSaved().type("!").awaitSaved().reload();
    long file = ids(page.await("#files .name", "tickets.txt"))[2];

    page.click(".detach").click("#confirm .danger").awaitSaved();

    assertThat(storage.readWitnesses(new long[] {file})).containsOnlyNulls();
    assertThat(page.reload().awaitSaved().texts("#files .name")).isEmpty();
  }

  @Test
  void itsAttachmentIsSaidToBeLostWhenAnOutboxBringsItsNoteBack() {
    first = open(Map.of()).awaitSaved();
    Page cutOff = anotherWindowBehindTheRelay();
    String link = cutOff.link();
    relay.fallSilent();
    first.deleteNote().awaitSaved();
    cutOff.type("!");
    eventually(() -> assertThat(cutOff.outboxes()).hasSize(1));
    cutOff.visit("about:blank");
    relay.resume();

    cutOff.visit(link).awaitWords("#notice p", "cannot be brought back: tickets.txt");
  }

  @Test
  void draftsJoinNotesThatAnotherWindowHasAlreadyConvertedAndChanged() {
    Page other = open(Map.of()).awaitSaved().choose("Count").typeAtStart("" + Keys.END + "\nzero");
    other.awaitSaved();

    assertDraftsArrived(open(drafts()), "Count\nzero\none two three");
  }

  @Test
  void twoWindowsWithTheSameDraftsConvertItAtOnceAndDoubleNothing() {
    List<Page> pages;
    Fault replyLost = storage.after(Call.APPLY).failOnce(LOST);
    try (Fault refused = storage.before(Call.APPLY).fail(LOST)) {
      pages = List.of(open(drafts()), open(drafts()));
      refused.awaitHits(storage.calls(Call.APPLY) + 3);
    }

    replyLost.awaitHits(1);
    pages.forEach(Page::awaitSaved);
    pages.forEach(page -> assertDraftsArrived(page, "Count\none two three"));
  }

  private Map<String, Object> drafts() {
    return left.getJSONObject("sessionStorage").toMap();
  }

  private Page open(Map<String, Object> sessionStorage) {
    Page page = browser.open(address() + "#");
    page.run("Object.assign(sessionStorage, arguments[0])", sessionStorage);
    return page.visit("about:blank").visit(address() + left.getString("hash"));
  }

  private static void assertDraftsArrived(Page page, String count) {
    page.awaitSaved();
    eventually(() -> assertThat(page.run("return sessionStorage.length")).isEqualTo(0L));
    page.reload().awaitSaved();
    assertThat(page.texts("#notes strong")).hasSize(6);
    page.choose("Trip").awaitText("Trip\nWe all leave on Friday by night train.");
    page.choose("Count").awaitText(count);
    page.choose("Ideas").awaitText("Ideas\na pond with frogs");
    page.choose("Unsent").awaitText("Unsent\nnever reached the server");
  }
}
