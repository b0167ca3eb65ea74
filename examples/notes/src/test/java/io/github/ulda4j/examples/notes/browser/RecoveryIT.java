package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** Whatever goes wrong, what was typed ends up in the note, once. */
class RecoveryIT extends BrowserFixture {
  private static final IOException LOST = new IOException("a failure that the test injected");
  private static final String MEGABYTE = ("\n" + "x".repeat(999)).repeat(1000);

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
    first.typeAtStart(Keys.DELETE.toString().repeat(2) + "They");
    first.type(Keys.BACK_SPACE.toString().repeat(3) + "train");
    first.await("#status", "Offline, changes kept");
    // This word lies between the other two, so one edit for each window cannot describe them.
    second.type(Keys.LEFT.toString().repeat(7) + Keys.BACK_SPACE.toString().repeat(6) + "Monday");
    startServer();

    bothShow("They leave on Monday by train", second);
    second.reload().awaitText("They leave on Monday by train");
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

    assertThat(kept).doesNotContain("combination");
    bothShow("Safe combination", anotherWindow());
    eventually(() -> assertThat(first.outboxes()).isEmpty());
  }

  @Test
  void unconfirmedTextSurvivesTheClosingOfItsWindow() throws Exception {
    String link = first.addNote("Train").link();

    server.stop();
    awaitOutbox(first.insert(" thoughts"));
    first.close();
    startServer();

    browser.open(link).awaitText("Train thoughts").awaitSaved();
  }

  @Test
  void megabytesOfUnconfirmedTextSurviveAReload() throws Exception {
    first.addNote("Log");

    server.stop();
    awaitOutbox(first.paste(MEGABYTE.repeat(5)));
    reloadWithTheServerBack();

    first.awaitLength(3 + 5 * MEGABYTE.length()).awaitSaved();
  }

  @Test
  void largeNotesThatTogetherExceedOnePacketAreAllSaved() throws Exception {
    server.stop();
    for (int i = 0; i < 9; i++) {
      first.click("#new").paste(i + MEGABYTE);
    }
    startServer();
    first.awaitSaved();

    server.stop();
    for (int i = 0; i < 9; i++) {
      first.choose("" + i).paste("!");
    }
    startServer();

    first.awaitSaved();
    anotherWindow().awaitLength(2 + MEGABYTE.length());
  }

  @Test
  void anOfflineDeletionSurvivesAReload() throws Exception {
    first.addNote("Stays").addNote("Goes");
    long[] ids = ids(first);

    server.stop();
    awaitOutbox(first.deleteNote());
    reloadWithTheServerBack();

    eventually(() -> assertThat(storage.readWitnesses(new long[] {ids[1]})).containsOnlyNulls());
    first.awaitSaved().await("#notes strong", "Stays");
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
  void keepingADeletedNoteSaysWhichFilesAreLostBeforeAndAfter() throws Exception {
    first.addNote("Photos").attach(file("gate.jpg", 1), file("pond.jpg", 2));
    first.await("#files .name", "gate.jpg", "pond.jpg").awaitSaved();
    anotherWindow().deleteNote();

    first.awaitWords("#deleted", "cannot be brought back: gate.jpg, pond.jpg");
    first.resize(360, 640).screenshot("deleted-narrow");
    server.stop();
    assertThat(first.click("#restore").texts("#files .name")).isEmpty();
    startServer();

    first.awaitSaved().awaitWords("#notice p", "cannot be brought back: gate.jpg, pond.jpg");
    assertThat(first.texts("#files .name")).isEmpty();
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

  @Test
  void aNoteDeletedDuringAnUploadComesBackWithThatFileAlone() throws Exception {
    first.addNote("Photos").attach(file("old.jpg", 10)).await("#files .name", "old.jpg");
    first.awaitSaved();
    Page second = anotherWindow();

    try (Fault held = storage.before(Call.CREATE).holdOnce()) {
      first.attach(file("new.jpg", 20));
      held.awaitHits(1);
      second.deleteNote().awaitSaved();
      first.await("#restore", "Keep it");
    }

    bothShow("Photos", second);
    second.await("#files .name", "new.jpg");
    first.awaitWords("#notice p", "cannot be brought back: old.jpg");
    assertThat(storage.readWitnesses(ids(second))).hasSize(3).doesNotContainNull();
  }

  @Test
  void aDeletedFileIsNotListedAgainByTheWindowThatMissedTheReplyToListingIt() throws Exception {
    first.addNote("Photos");
    // Without a key press, Chromium logs an error when the page asks before it closes.
    Page second = anotherWindowBehindTheRelay().press("" + Keys.END);
    String link = second.link();

    try (Fault held = storage.before(Call.APPLY).holdOnce()) {
      second.attach(file("gate.jpg", 10));
      held.awaitHits(1);
      relay.fallSilent();
    }
    first.await("#files .name", "gate.jpg").click(".detach").click("#confirm .danger").awaitSaved();
    awaitOutbox(second);
    second.visit("about:blank");
    relay.resume();

    second.visit(link).awaitSaved();
    eventually(() -> assertThat(second.outboxes()).isEmpty());
    assertThat(second.awaitSaved().texts("#files .name")).isEmpty();
  }

  private static String awaitOutbox(Page page) {
    eventually(() -> assertThat(page.outboxes()).hasSize(1));
    return page.outboxes().get(0);
  }

  /** The page is left first, so that it cannot send anything itself. */
  private void reloadWithTheServerBack() throws Exception {
    String link = first.link();
    first.visit("about:blank");
    startServer();
    first.visit(link);
  }
}
