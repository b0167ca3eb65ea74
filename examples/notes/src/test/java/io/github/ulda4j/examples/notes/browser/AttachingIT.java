package io.github.ulda4j.examples.notes.browser;

import static io.github.ulda4j.examples.notes.browser.Page.EDITOR;
import static io.github.ulda4j.examples.notes.browser.Page.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.ulda4j.storage.StorageException;
import io.github.ulda4j.testkit.FaultyStorage.Call;
import io.github.ulda4j.testkit.FaultyStorage.Fault;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** However a file is attached, it arrives once, or the page says that it has not. */
class AttachingIT extends BrowserFixture {
  @Test
  void filesAttachedOfflineAreKeptEncryptedAndSurviveTheClosingOfTheirWindow() throws Exception {
    Path will = Files.writeString(files.resolve("testament.txt"), "Everything goes to the cat");
    Path scan = file("scan.bin", 2 << 20);
    String link = first.addNote("Papers").link();

    goOffline().attach(will, scan).await("#status", "Offline, changes kept");
    assertThat(first.outboxes())
        .isNotEmpty()
        .noneMatch(kept -> kept.contains("to the cat") || kept.contains("testament"));
    first.resize(360, 640).screenshot("offline-narrow");
    first.close();
    startServer();
    Page reopened = browser.open(link).awaitSaved();

    assertThat(reopened.texts("#files .name")).containsExactly("testament.txt", "scan.bin");
    assertDownloads(reopened, will);
    assertDownloads(reopened, scan);
    eventually(() -> assertThat(reopened.outboxes()).isEmpty());
  }

  @Test
  void aKeptFileArrivesThoughItsOriginalIsGone() throws Exception {
    Path photo = file("from-the-card.jpg", 1000);
    first.addNote("Photos");
    goOffline().attach(file("before.jpg", 1), photo).await("#status", "Offline, changes kept");

    Files.delete(photo);
    startServer();

    first.await("#files .name", "before.jpg", "from-the-card.jpg");
    assertDownloads(first, file("from-the-card.jpg", 1000));
  }

  @Test
  void aFileThatArrivedIsNotAttachedAgainFromAnOutboxThatMissedIt() throws Exception {
    String link = first.addNote("Photos").link();
    goOffline().attach(file("gate.jpg", 10)).await("#status", "Offline, changes kept");
    first.run("IDBDatabase.prototype.transaction = () => { throw new Error('closed'); }");
    startServer();
    first.await("#files .name", "gate.jpg").awaitSaved().close();

    Page reopened = browser.open(link).awaitSaved();

    eventually(() -> assertThat(reopened.outboxes()).isEmpty());
    assertThat(reopened.awaitSaved().texts("#files .name")).containsExactly("gate.jpg");
  }

  @Test
  @ChromiumOnly
  void aFileThatTheBrowserHasNoRoomForIsSaidNotToBeKeptAndTheTextStillIs() throws Exception {
    limitStorage(200_000);
    String link = first.addNote("Films").link();

    goOffline().attach(file("film.mp4", 2 << 20)).type(" to see");
    first.await("#status", "Offline, changes not kept").awaitWords("#problem", "Leave this window");
    first.resize(360, 640).screenshot("not-kept-narrow");
    first.close();
    startServer();

    Page reopened = browser.open(link).awaitText("Films to see");
    reopened.awaitWords("#notice p", "film.mp4 was not kept").awaitSaved();
  }

  @Test
  @ChromiumOnly
  void textThatTheBrowserHasNoRoomForIsSaidNotToBeKept() throws Exception {
    limitStorage(200_000);
    first.addNote("Log");

    goOffline().paste("\nline".repeat(200_000)).await("#status", "Offline, changes not kept");
    startServer();

    first.awaitSaved().await("#problem");
  }

  @Test
  void aWaitingFileCanBeTakenBack() throws Exception {
    first.addNote("Photos");
    goOffline().attach(file("wrong.jpg", 10), file("right.jpg", 20));

    first.await("#status", "Offline, changes kept").click("[aria-label='Cancel wrong.jpg']");
    startServer();

    assertThat(first.awaitSaved().texts("#files .name")).containsExactly("right.jpg");
    assertThat(storage.calls(Call.CREATE)).isOne();
    eventually(() -> assertThat(first.outboxes()).isEmpty());
  }

  @Test
  void deletingANoteTakesItsWaitingFilesWithIt() throws Exception {
    first.addNote("Photos");
    goOffline().attach(file("gate.jpg", 10)).await("#status", "Offline, changes kept");

    first.deleteNote();
    startServer();

    first.awaitSaved().await("#records .kind", "Catalog");
    assertThat(storage.calls(Call.CREATE)).isZero();
    eventually(() -> assertThat(first.outboxes()).isEmpty());
  }

  @Test
  void aFileThatTheServerRefusesStaysUntilItIsTriedAgain() throws Exception {
    first.addNote("Photos");
    Fault full = storage.before(Call.CREATE).failOnce(StorageException.full("no room", null));

    first.attach(file("gate.jpg", 10));
    full.awaitHits(1);
    first.await("#status", "Upload failed").awaitWords("#notice p", "gate.jpg failed");
    first.resize(360, 640).screenshot("failed-narrow");

    first.click("#files .retry").await("#files .name", "gate.jpg").awaitSaved();
  }

  @Test
  void aRefusedFileStaysInReachWhenAnotherWindowDeletesItsNote() throws Exception {
    first.addNote("Photos");
    storage.before(Call.CREATE).failOnce(StorageException.full("no room", null));
    first.attach(file("gate.jpg", 10)).await("#status", "Upload failed");

    Page second = anotherWindow().deleteNote().awaitSaved();
    first.await("#records .kind", "Catalog").click("#files .retry");

    second.await("#files .name", "gate.jpg").awaitText("Photos");
  }

  @Test
  void aWaitingFileIsSentWhenTheDeletionOfItsNoteIsCalledOff() throws Exception {
    first.addNote("Photos");
    Page cutOff = anotherWindowBehindTheRelay();
    relay.cut();
    cutOff.await("#status", "Offline").attach(file("gate.jpg", 10)).deleteNote();

    first.type("!").awaitSaved();
    relay.resume();

    cutOff.awaitWords("#notice p", "not deleted");
    first.await("#files .name", "gate.jpg");
  }

  @ParameterizedTest
  @ChromiumOnly
  @ValueSource(strings = {"#text", "aside"})
  void droppedFilesAreAttachedAndNotPasted(String target) throws Exception {
    Path secret = Files.writeString(files.resolve("secret.txt"), "not for the note");

    first.addNote("Inbox").drop(target, secret, file("photo.jpg", 10));

    first.await("#files .name", "secret.txt", "photo.jpg").awaitSaved();
    assertThat(first.text()).isEqualTo("Inbox");
  }

  @Test
  @ChromiumOnly
  void aDropOnAnEmptyNotebookMakesANoteAndPassesOverAFolder() throws Exception {
    first.drop("main", Files.createDirectory(files.resolve("album")), file("photo.jpg", 10));

    first.await("#files .name", "photo.jpg").awaitWords("#notice p", "album").awaitSaved();
  }

  @Test
  @ChromiumOnly
  void aPastedPictureIsAttachedUnlessItStandsForText() {
    String paste =
        EDITOR
            + """
            const clipboardData = new DataTransfer();
            clipboardData.items.add(new File(['picture'], arguments[0]));
            if (arguments[1]) clipboardData.setData('text/plain', arguments[1]);
            editor.contentDOM.dispatchEvent(
              new ClipboardEvent('paste', { clipboardData, bubbles: true, composed: true, cancelable: true }));
            """;
    first.addNote("Sums ").run(paste, "cells.png", "1 2 3");
    first.run(paste, "screen.png", "");

    first.await("#files .name", "screen.png").awaitText("Sums 1 2 3");
  }

  private Page goOffline() throws Exception {
    server.stop();
    return first.await("#status", "Offline");
  }

  /** Chromium remembers for a while that there is room, so this comes before the first change. */
  private void limitStorage(int bytes) {
    Object origin = first.run("return location.origin");
    first.devTools("Storage.overrideQuotaForOrigin", Map.of("origin", origin, "quotaSize", bytes));
  }
}
