// A long list is made of blocks. Each is only a box of about its height until it comes near the screen.
import { h } from './dom.js';

// lazyBlocks returns the maker of a page's blocks. A block's draw() fills it early.
export function lazyBlocks(signal) {
  const near = new IntersectionObserver(sightings => sightings.forEach(({ isIntersecting, target }) => isIntersecting && target.draw()), { rootMargin: '800px' });
  signal.addEventListener('abort', () => near.disconnect());
  return (height, rows) => {
    const block = h('.block', { style: { '--height': `${height}px` } });
    block.draw = () => {
      if (block.drawn) return;
      block.drawn = true;
      near.unobserve(block);
      block.append(...rows());
    };
    near.observe(block);
    return block;
  };
}
