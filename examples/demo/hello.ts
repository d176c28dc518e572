/// <reference types="vite/client" />
import '../hello/main.ts';
import source from '../hello/main.ts?raw';
import { byId } from './ui/dom.ts';

byId('source').textContent = source;
