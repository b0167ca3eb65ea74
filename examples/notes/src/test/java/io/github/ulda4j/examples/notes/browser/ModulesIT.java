package io.github.ulda4j.examples.notes.browser;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** The page's modules that have no view, called in the browser that runs them. */
class ModulesIT extends BrowserFixture {
  @Test
  void mergingKeepsBothSidesChanges() {
    assertThat(merge("a\nb\nc\n", "A\nb\nC\n", "a\nB\nc\n")).isEqualTo("A\nB\nC\n");
    assertThat(merge("one two", "one, two", "one two three")).isEqualTo("one, two three");
    assertThat(merge("a\n", "a\nmine\n", "a\ntheirs\n")).isEqualTo("a\ntheirs\nmine\n");
    assertThat(merge("a\n", "a\nsame\n", "a\nsame\n")).isEqualTo("a\nsame\n");
    assertThat(merge("at noon", "at 9", "at dusk")).isEqualTo("at dusk\nat 9");
    assertThat(merge("a\nb c\nd", "a\nb new c\nd", "a\nd")).isEqualTo("a\nb new c\nd");
    assertThat(merge("😀", "😁", "😂")).isEqualTo("😂\n😁");
  }

  @Test
  void mergingNeverDropsATypedWord() {
    Object lost =
        first.run(
            """
            const { merge } = await import('/js/merge.js');
            let seed = 1;
            const below = (n) => (seed = (seed * 48271) % 2147483647) % n;
            const change = (text, word) => {
              const at = below(text.length + 1);
              return text.slice(0, at) + word + text.slice(at + below(3) * below(6));
            };
            const lost = [];
            for (let i = 0; i < 5000; i++) {
              const base = Array.from({ length: below(30) }, () => 'ab \\n'[below(4)]).join('');
              const mine = change(change(base, '\\n'), 'MINE');
              const theirs = change(change(base, 'a'), 'YOURS');
              const merged = merge(base, mine, theirs);
              const words = (merged.match(/MINE|YOURS/g) ?? []).sort().join();
              if (words !== 'MINE,YOURS' || merge(base, mine, base) !== mine) {
                lost.push(JSON.stringify([base, mine, theirs]));
              }
            }
            return lost.slice(0, 3);
            """);

    assertThat(lost).isEqualTo(List.of());
  }

  @Test
  void aRecordOpensOnlyUnderItsOwnLabelAndWitnessAndInOrder() {
    Object outcomes =
        first.run(
            """
            const { Cipher, Untrusted } = await import('/js/cipher.js');
            const { firstLink, nextLink } = await import('/js/witness.js');
            const cipher = await Cipher.of(new Uint8Array(32));
            const seal = (link) => cipher.seal('a', link, new Uint8Array(1));
            const links = [firstLink()];
            while (links.length < 7) links.push(nextLink(links.at(-1)));
            const v = await Promise.all(links.map(seal));
            const cases = {
              next: ['a', v[1], v[0].witness],
              'four on': ['a', v[4], v[0].witness],
              'six on': ['a', v[6], v[0].witness],
              again: ['a', v[1], v[1].witness],
              older: ['a', v[1], v[2].witness],
              fork: ['a', await seal(nextLink(links[0])), v[1].witness],
              'other chain': ['a', await seal(nextLink(firstLink())), v[0].witness],
              'other label': ['b', v[1]],
              'other witness': ['a', { ...v[1], witness: v[2].witness }],
            };
            const opened = [];
            for (const [name, record] of Object.entries(cases)) {
              await cipher.open(...record).then(
                () => opened.push(name),
                (error) => error instanceof Untrusted || opened.push(String(error)));
            }
            return opened;
            """);

    assertThat(outcomes).isEqualTo(List.of("next", "four on", "six on", "again"));
  }

  private Object merge(String base, String mine, String theirs) {
    return first.run(
        "return (await import('/js/merge.js')).merge(...arguments)", base, mine, theirs);
  }
}
