# What picamera2 assumes of a Pi, and the virtual camera lacks: a display, a DMA heap, a raw stream.
/^from .drm_preview import/c DrmPreview = list_devices = None
s/import DmaAllocator$/import LibcameraAllocator/
s/= DmaAllocator()/= LibcameraAllocator(self.camera)/
s/= self._get_raw_modes()/= [{"format": "NV12", "size": (640, 480)}]/
