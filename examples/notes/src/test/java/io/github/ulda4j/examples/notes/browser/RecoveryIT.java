package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** Whatever goes wrong, what was typed ends up in the note, once. */
class RecoveryIT extends BrowserFixture {
  private static final IOException LOST = new IOException("a failure that the test injected");

  @Test
  void aConflictKeepsWhatBothWindowsTyped() {
    first.addNote("Plan");
    Page second = anotherWindow();

    try (Fault held = storage.before(Call.APPLY).holdOnce()) {
      first.type(" for May");
      held.awaitHits(1);
      second.typeAtStart("Our ").awaitText("Our Plan");
      assertThat(second.texts("#status")).doesNotContain("Saved");
    }

    bothShow("Our Plan for May", second);
  }

  @Test
  void anAttachmentIsListedOnceThoughItsRepliesWereLost() throws Exception {
    first.addNote("Photos");
    Page second = anotherWindow();

    Fault created = storage.after(Call.CREATE).failOnce(LOST);
    Fault listed = storage.after(Call.APPLY).failOnce(LOST);
    first.attach(file("gate.jpg", 2 << 20));

    created.awaitHits(1);
    listed.awaitHits(1);
    first.await("progress").awaitSaved().await("#files .name", "gate.jpg");
    second.await("#files .name", "gate.jpg");
  }

  @Test
  void offlineEditsToDifferentWordsOfOneSentenceAreMerged() throws Exception {
    first.addNote("We leave on Friday by bus");
    Page second = anotherWindow();

    server.stop();
    first.type(Keys.BACK_SPACE.toString().repeat(3) + "train");
    first.await("#status", "Offline, changes kept");
    second.typeAtStart(Keys.DELETE.toString().repeat(2) + "They");
    startServer();

    bothShow("They leave on Friday by train", second);
    second.reload().awaitText("They leave on Friday by train");
  }

  @Test
  void aSilentCutIsShownAndWhatWasTypedArrivesAfterIt() {
    first.addNote("Call");
    Page second = anotherWindowBehindTheRelay();

    relay.fallSilent();
    second.type(" home").await("#status", "No reply, changes kept");
    relay.resume();

    bothShow("Call home", second);
  }

  @Test
  void unconfirmedTextIsKeptEncryptedAndSurvivesAReload() throws Exception {
    first.addNote("Safe");

    server.stop();
    String kept = awaitOutbox(first.insert(" combination"));
    reloadWithTheServerBack();

    assertThat(kept + new String(Base64.getDecoder().decode(kept), ISO_8859_1))
        .doesNotContain("combination");
    bothShow("Safe combination", anotherWindow());
    eventually(() -> assertThat(first.run("return sessionStorage.length")).isEqualTo(0L));
  }

  @Test
  void anOfflineDeletionSurvivesAReload() throws Exception {
    first.addNote("Stays").addNote("Goes");
    long[] ids = ids(first);

    server.stop();
    awaitOutbox(first.deleteNote());
    reloadWithTheServerBack();

    first.awaitSaved().await("#notes strong", "Stays");
    assertThat(storage.readWitnesses(new long[] {ids[1]})).containsOnlyNulls();
  }

  @Test
  void aServerThatHasLostTheNotebookIsNotSaidToHoldIt(@TempDir Path empty) throws Exception {
    first.addNote("Precious");

    server.stop();
    data = empty;
    startServer();

    first.awaitWords("#problem", "no notebook").await("#status", "Not in step");
    first.await("#records li").awaitText("Precious");
  }

  @Test
  void aWriteWhoseReplyWasLostIsNotAddedTwice() {
    first.addNote("Count ");
    Page second = anotherWindow();

    Fault lost = storage.after(Call.APPLY).failOnce(LOST);
    first.type("123");

    lost.awaitHits(1);
    bothShow("Count 123", second);
  }

  @Test
  void aWriteThatFailedWithoutAReplyIsMadeAgain() {
    first.addNote("Count ");
    Page second = anotherWindow();

    Fault lost = storage.before(Call.APPLY).failOnce(LOST);
    first.type("1");

    lost.awaitHits(1);
    bothShow("Count 1", second);
  }

  @Test
  void aNewNoteAppearsOnceThoughTheRepliesToCreatingAndListingItWereLost() {
    Page second = anotherWindow();

    Fault created = storage.after(Call.CREATE).failOnce(LOST);
    Fault listed = storage.after(Call.APPLY).failOnce(LOST);
    first.click("#new").insert("Only one");

    created.awaitHits(1);
    listed.awaitHits(1);
    bothShow("Only one", second);
    second.await("#notes strong", "Only one");
  }

  @Test
  void aReloadDuringAWriteKeepsItsTextOnce() {
    first.addNote("Draft");
    Page second = anotherWindow();

    try (Fault held = storage.before(Call.APPLY).holdOnce()) {
      awaitOutbox(first.insert(" of a letter"));
      held.awaitHits(1);
      first.reload();
    }

    bothShow("Draft of a letter", second);
  }

  @Test
  void aNoteDeletedWhileTheOtherWindowTypesComesBack() {
    first.addNote("Ideas");
    Page second = anotherWindow();

    try (Fault held = storage.before(Call.APPLY).holdOnce()) {
      second.deleteNote();
      held.awaitHits(1);
      first.type(": a pond");
    }

    bothShow("Ideas: a pond", second);
  }

  @Test
  void aDeletedNoteStaysInTheOtherEditorAndCanBeKept() {
    first.addNote("Ideas");
    Page second = anotherWindow().deleteNote();

    first.await("#restore", "Keep it").await("#notes strong").click("#restore");

    bothShow("Ideas", second);
  }

  @Test
  void aDeletionThatLosesToTypingIsCalledOff() {
    first.addNote("Ideas");
    Page second = anotherWindow();

    try (Fault held = storage.before(Call.APPLY).holdOnce()) {
      first.type("!");
      held.awaitHits(1);
      second.deleteNote();
    }

    bothShow("Ideas!", second);
    second.awaitWords("#notice p", "not deleted");
  }

  private static String awaitOutbox(Page page) {
    eventually(() -> assertThat(page.run("return sessionStorage.length")).isEqualTo(1L));
    return (String) page.run("return Object.values(sessionStorage)[0]");
  }

  /** The page is left first, so that it cannot send anything itself. */
  private void reloadWithTheServerBack() throws Exception {
    String link = first.link();
    first.visit("about:blank");
    startServer();
    first.visit(link);
  }
}
